//! The programs other than git that only read, and the options with which they do.

use helve_shell::Word;

use crate::command_line::Role;

/// Each has the letters of its harmless flags, and of its options that take a number or plain text. No flag here
/// recurses, follows a file, or names a file or a program.
const PROGRAMS: [(&str, &str, &str); 10] = [
    ("cat", "AbEnsTv", ""),
    ("cut", "s", "bcdf"),
    ("grep", "EFHPchilnoqsvwx", "ABCm"),
    ("head", "qv", "cn"),
    ("ls", "1AFSadhlprt", ""),
    ("pwd", "LP", ""),
    ("sort", "fhnruV", "kt"),
    ("tail", "qv", "cn"),
    ("uniq", "cdiu", ""),
    ("wc", "clmw", ""),
];

/// Its role, provided that the paths that are returned too may be read. `None` if it may act.
pub(super) fn role_of(words: &[Word]) -> Option<(Role, Vec<&str>)> {
    let (program, arguments) = words.split_first()?;
    let program = program.text();
    if program == "echo" || program == "true" {
        return arguments.iter().all(|word| word.literal().is_some()).then_some((Role::Helps, Vec::new()));
    }
    let (_, flags, with_values) = PROGRAMS.iter().find(|(name, ..)| *name == program)?;
    let mut operands = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(word) = arguments.next() {
        let text = word.text();
        if word.literal().is_none() {
            // A pattern shows only names. In its last part alone, it cannot lead through a link.
            let folder = text.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let is_local = !folder.contains(['*', '?', '[']) && !text.starts_with(['~', '/']) && !text.contains(".*");
            operands.push(Some(folder).filter(|_| program == "ls" && is_local)?);
        } else if let Some(letters) = text.strip_prefix('-') {
            // A count must stand alone. In `head -5c a`, the `c` takes no value.
            if letters.parse::<u32>().is_ok() {
                continue;
            }
            // A lone `-` is an operand, which would shift the others.
            let rest = Some(letters)
                .filter(|letters| !letters.is_empty())?
                .trim_start_matches(|letter| flags.contains(letter));
            match rest.strip_prefix(|letter| with_values.contains(letter)) {
                Some("") => drop(arguments.next()?.literal()?),
                Some(_) => {}
                None => rest.is_empty().then_some(())?,
            }
        } else {
            operands.push(text);
        }
    }
    match program {
        "ls" | "pwd" => Some((Role::Reads, operands)),
        // Its second operand is a file to write.
        "uniq" if operands.len() > 1 => None,
        _ => {
            let paths = operands.get(usize::from(program == "grep")..)?.to_vec();
            Some((if paths.is_empty() { Role::Helps } else { Role::Reads }, paths))
        }
    }
}

#[cfg(test)]
mod tests {
    use helve_shell::Chain;

    use super::*;

    #[test]
    fn every_path_is_found_and_an_unknown_option_may_act() {
        let describe = |line: &str| {
            let chain = Chain::parse(line).unwrap();
            role_of(&chain.commands[0]).map(|(role, paths)| format!("{role:?} {}", paths.join(" ")))
        };
        for (line, expected) in [
            ("ls -la src/*.rs ..", "Reads src .."),
            ("head -n 5 a -20 b", "Reads a b"),
            ("grep -nA3 /etc a", "Reads a"),
            ("grep -E 'a|b'", "Helps "),
            ("cut -d / -f2", "Helps "),
        ] {
            assert_eq!(describe(line).unwrap(), expected);
        }
        let acting = "ls -R|ls ~|ls */a|cat *|grep -r a|grep -f a|grep --file=a b|tail -f a|sort -o a|uniq a b|echo ~/*|\
            head -5c a|tail -5c a|grep -v - a|uniq - a";
        assert_eq!(acting.split('|').find(|line| describe(line).is_some()), None);
    }
}
