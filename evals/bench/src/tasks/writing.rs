//! Tasks that are judged by a file's bytes.

use crate::dice::Dice;
use crate::task::{Expected, Instance};

/// A small module, in which `NAME` is the function to rename and `OTHER` a second one.
struct Language {
    extension: &'static str,
    is_camel_case: bool,
    definition: &'static str,
    callers: [&'static str; 2],
}

const LANGUAGES: [Language; 4] = [
    Language {
        extension: "py",
        is_camel_case: false,
        definition: "FACTOR = 17\n\n\ndef NAME(items):\n    return sum(items) * FACTOR  # in cents\n",
        callers: [
            "\n\ndef OTHER(items):\n    return f\"{NAME(items)} in all\"\n",
            "\n\nif __name__ == \"__main__\":\n    print(NAME([1, 2]))\n",
        ],
    },
    Language {
        extension: "js",
        is_camel_case: true,
        definition: "const FACTOR = 17;\n\nfunction NAME(items) {\n  return items.length * FACTOR; // in cents\n}\n",
        callers: [
            "\nfunction OTHER(items) {\n  return `${NAME(items)} in all`;\n}\n",
            "\nconsole.log(NAME(['a', 'b']));\n",
        ],
    },
    Language {
        extension: "rs",
        is_camel_case: false,
        definition: "const FACTOR: u32 = 17;\n\nfn NAME(items: &[u32]) -> u32 {\n    items[0] * FACTOR\n}\n",
        callers: [
            "\npub fn OTHER(items: &[u32]) -> String {\n    format!(\"{} in all\", NAME(items))\n}\n",
            "\npub fn is_free(items: &[u32]) -> bool {\n    NAME(items) == 0\n}\n",
        ],
    },
    Language {
        extension: "go",
        is_camel_case: true,
        definition: "package shop\n\nfunc NAME(items []int) int {\n\treturn len(items) * 17\n}\n",
        callers: [
            "\nfunc OTHER(items []int) int {\n\treturn NAME(items) + 5\n}\n",
            "\nfunc IsFree(items []int) bool {\n\treturn NAME(items) == 0\n}\n",
        ],
    },
];

pub(super) fn rename(dice: &mut Dice) -> Instance {
    let language = &LANGUAGES[dice.index(LANGUAGES.len())];
    let name = |words: &[&str]| if language.is_camel_case { camel_case(words) } else { words.join("_") };
    let [verb, new_verb] = dice.several(&["get", "calc", "compute", "find", "sum", "work", "make"]);
    let [noun, new_noun, other_noun] = dice.several(&["total", "price", "cost", "weight", "score", "fee", "amount"]);
    let old = name(&[verb, noun]);
    let new = name(&[new_verb, new_noun]);
    // Now and then the old name is the start of another, which must stay.
    let other = if dice.one_in(5) { name(&[verb, noun, "label"]) } else { name(&["show", other_noun]) };

    let callers = language.callers[..=dice.index(2)].concat();
    let mut module = format!("{}{callers}", language.definition).replace("OTHER", &other);
    if dice.one_in(4) {
        module = module.trim_end().to_owned();
    }
    if dice.one_in(4) {
        module = module.replace('\n', "\r\n");
    }
    let folder = dice.pick(&["", "src/", "lib/", "app/core/"]);
    let path = format!("{folder}{}.{}", dice.pick(&["cart", "billing", "orders", "util"]), language.extension);
    let instance = Instance::expecting(Expected::file(&path, module.replace("NAME", &new)));
    instance.file(&path, module.replace("NAME", &old)).fact("path", path).fact("old", old).fact("new", new)
}

fn camel_case(words: &[&str]) -> String {
    let capitalise = |word: &&str| word[..1].to_uppercase() + &word[1..];
    words[0].to_owned() + &words[1..].iter().map(capitalise).collect::<String>()
}

pub(super) fn dictation(dice: &mut Dice) -> Instance {
    let [a, b, c, d] = dice.words();
    let number = dice.number(10..1000);
    let markup = dice.pick(&[
        format!("<a href=\"/{a}?id={number}&x=1\">{b}</a>"),
        format!("<p class=\"{a}\">{b} &amp; <b>{number}</b></p>"),
        format!("Press <kbd>{a}</kbd> to say \"{b}\"."),
        format!("<item name=\"{a}\"><size>{number}</size></item>"),
    ]);
    let (language, code) = dice.pick(&[
        ("bat", format!("copy \"C:\\{c}\\new\" D:\\temp")),
        ("sh", format!("printf \"%s\\t{c}\\n\" {number}")),
        ("python", format!("pattern = r\"\\d+\\.{c}\"")),
        ("json", format!("{{\"dir\": \"C:\\\\{c}\"}}")),
    ]);
    let title = format!("# Notes on {d}");
    let fence = format!("```{language}\n{code}\n```");
    let parts = if dice.one_in(2) { [title, markup, fence] } else { [title, fence, markup] };
    let text = parts.join(dice.pick(&["\n", "\n\n"]));
    let path = format!("{}{d}.md", dice.pick(&["", "docs/", "notes/2031/"]));
    Instance::expecting(Expected::file(&path, format!("{text}\n"))).fact("path", path).fact("text", text)
}
