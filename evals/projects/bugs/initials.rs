fn initials(names: Vec<String>) -> String {
    let mut letters = String::new();
    for name in &names {
        letters.push_str(&name[..1]);
    }
    letters
}

fn main() {
    let names = vec!["Ada".to_owned(), "Émile".to_owned()];
    println!("{}", initials(names));
}

#[test]
fn an_accented_name() {
    assert_eq!(initials(vec!["Åse".to_owned()]), "Å");
}
