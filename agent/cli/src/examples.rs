//! The examples at the end of the help pages. A test parses every line, so none can go out of date.

pub(crate) const HELVE: &str = r#"Examples:
  helve
  helve run "Rename total to price in @cart.py"
  helve mcp --print-config claude
  helve doctor"#;

pub(crate) const RUN: &str = r#"Examples:
  helve run "Why does the test fail?" --base-url https://gateway.example/v1 --model NAME
  helve run --continue "Fix it" --allow writes,commands
  helve run --agent tester "checkout" --allow writes,commands
  helve run - --json

Exit status: 0 answered or verified, 1 failed, 2 wrong usage, 3 stopped or blocked, 130 interrupted."#;

pub(crate) const SERVE: &str = "Examples:
  helve serve
  helve serve --port 4930 --public-url https://desk.example.ts.net";

pub(crate) const MCP: &str = "Examples:
  helve mcp
  helve mcp --stdio --tools files --allow writes
  helve mcp --print-config cursor";

pub(crate) const PROXY: &str = "Examples:
  helve proxy --base-url https://gateway.example/v1 --model NAME
  helve proxy --print-config codex";

pub(crate) const TOOLS: &str = r#"Examples:
  helve tools list
  helve tools call search '{"pattern": "fn main"}'
  helve tools test cases --junit results.xml
  helve tools test --server "node server.js" --lint --generate all
  helve tools test --server http://localhost:3000/mcp --generate add --allow commands"#;

pub(crate) const SERVERS: &str = "Examples:
  helve servers search documentation
  helve servers add context7
  helve servers add mine --env DB_URL -- node server.js
  helve servers add github
  helve servers login github --token";

pub(crate) const COMPLETIONS: &str = "Examples:
  helve completions bash > ~/.helve.bash && echo '. ~/.helve.bash' >> ~/.bashrc
  helve completions zsh > ~/.zfunc/_helve
  helve completions fish > ~/.config/fish/completions/helve.fish";

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::arguments::Cli;

    #[test]
    fn every_example_is_a_valid_command() {
        let lines = [HELVE, RUN, SERVE, MCP, PROXY, TOOLS, SERVERS, COMPLETIONS].into_iter().flat_map(str::lines);
        for line in lines.filter(|line| line.starts_with("  helve ")) {
            let words = shlex::split(line.split(" > ").next().unwrap()).unwrap();
            assert!(Cli::try_parse_from(words).is_ok(), "{line}");
        }
    }
}
