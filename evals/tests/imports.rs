//! No modules of a crate import each other in a circle.
//!
//! A module counts together with its children, and is compared with its siblings. A crate's root is compared with its
//! modules. Re-exports are followed to the module that defines the name, and `mod tests` is ignored.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The segments of a Rust path. For a module, they start below the crate's root.
type Segments = Vec<String>;
type Graph = BTreeMap<Segments, BTreeSet<Segments>>;

#[derive(Default)]
struct Module {
    /// The paths in its code and in its private `use` items.
    imports: Vec<Segments>,
    /// The paths in its `pub use` items.
    exports: Vec<Segments>,
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    fn read(&mut self, folder: &Path, parent: &[String]) {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            let is_root = parent.is_empty() && (name == "lib" || name == "main");
            let module = if is_root { Vec::new() } else { [parent, &[name]].concat() };
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.add(module, &fs::read_to_string(&path).unwrap());
            }
        }
    }

    fn add(&mut self, module: Segments, source: &str) {
        scan(source.parse().unwrap(), &[], false, self.0.entry(module).or_default());
    }

    /// The module that defines what `path` names in the module `from`. That is `from` itself for other crates' names.
    fn resolve(&self, from: &[String], path: &[String]) -> Segments {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module, &path[index..=index]].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                // A lone name is a variable, and not the module that it resembles.
                _ if path.len() > 1 && self.0.contains_key(&child) => module = child,
                _ => {
                    let mut exports = self.0.get(&module).into_iter().flat_map(|module| &module.exports);
                    let export = exports.find(|export| export.last() == Some(name) && *export != path);
                    return export.map_or(module.clone(), |export| self.resolve(&module, export));
                }
            }
        }
        module
    }

    /// Each import that is part of a circle.
    fn circular_imports(&self) -> Vec<String> {
        let mut graph = Graph::new();
        for (from, module) in &self.0 {
            for to in module.imports.iter().map(|path| self.resolve(from, path)) {
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                let [from, to]: [Segments; 2] = [from, &to].map(|path| path.iter().take(shared + 1).cloned().collect());
                if from != to && (shared == 0 || from.len() == to.len()) {
                    graph.entry(from).or_default().insert(to);
                }
            }
        }
        let name = |module: &Segments| if module.is_empty() { "the root".to_owned() } else { module.join("::") };
        let edges = graph.iter().flat_map(|(from, targets)| targets.iter().map(move |to| (from, to)));
        edges
            .filter(|(from, to)| reaches(&graph, to, from, &mut BTreeSet::new()))
            .map(|(from, to)| format!("{} imports {}", name(from), name(to)))
            .collect()
    }
}

/// Adds the paths in `tokens` to `module`. Inside the braces of a `use` item, each of them continues `prefix`.
fn scan(tokens: TokenStream, prefix: &[String], in_public_use: bool, module: &mut Module) {
    let mut path = prefix.to_vec();
    let mut is_public = in_public_use;
    let mut before = String::new();
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let continues = matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        match &token {
            TokenTree::Ident(name) if name == "tests" && before == "mod" => drop(tokens.next()),
            TokenTree::Ident(name) if name == "use" => is_public = before == "pub",
            TokenTree::Ident(name) if name == "as" => {
                let alias = tokens.next().unwrap().to_string();
                if is_public {
                    *module.exports.last_mut().unwrap().last_mut().unwrap() = alias;
                }
            }
            TokenTree::Ident(name) => {
                path.push(name.to_string());
                if !continues {
                    let paths = if is_public { &mut module.exports } else { &mut module.imports };
                    paths.push(std::mem::replace(&mut path, prefix.to_vec()));
                }
            }
            // The rest of `pub(crate)`.
            TokenTree::Group(group) if before == "pub" && group.delimiter() == Delimiter::Parenthesis => continue,
            TokenTree::Group(group) => {
                scan(group.stream(), &std::mem::replace(&mut path, prefix.to_vec()), is_public, module);
            }
            TokenTree::Punct(mark) if mark.as_char() == ':' && (continues || before == ":") => {}
            TokenTree::Punct(mark) => {
                if path.len() > prefix.len() + 1 {
                    module.imports.push(path);
                }
                path = prefix.to_vec();
                is_public &= mark.as_char() != ';';
            }
            TokenTree::Literal(_) => {}
        }
        before = if matches!(token, TokenTree::Group(_)) { String::new() } else { token.to_string() };
    }
}

fn reaches<'a>(graph: &'a Graph, from: &'a Segments, to: &Segments, seen: &mut BTreeSet<&'a Segments>) -> bool {
    from == to
        || (seen.insert(from) && graph.get(from).into_iter().flatten().any(|next| reaches(graph, next, to, seen)))
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let parents = ["agent", "mcp-server", "evals"].map(|wing| fs::read_dir(repository.join(wing)).unwrap());
    let folders = parents.into_iter().flatten().map(|entry| entry.unwrap().path()).chain([repository.join("evals")]);
    let mut found = Vec::new();
    for folder in folders.filter(|folder| folder.join("Cargo.toml").exists()) {
        let mut modules = Crate::default();
        modules.read(&folder.join("src"), &[]);
        let name = folder.strip_prefix(repository).unwrap().display();
        found.extend(modules.circular_imports().iter().map(|import| format!("{name}: {import}")));
    }
    assert!(
        found.is_empty(),
        "These imports form circles. Move what is shared to a leaf module.\n{}",
        found.join("\n")
    );
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let mut modules = Crate::default();
    modules.add(Vec::new(), "mod a; mod b; mod c; pub(crate) use a::{Own as A}; pub use c::C; pub const N: u8 = 1;");
    modules.add(vec!["a".into()], "use super::{N, b::{self, B}};");
    modules.add(vec!["b".into()], "fn f(a: crate::A, c: crate::C) {}");
    modules.add(vec!["c".into()], "// crate::a\nmod tests { use crate::b::B; }");
    assert_eq!(modules.circular_imports(), ["a imports b", "b imports a"]);
}
