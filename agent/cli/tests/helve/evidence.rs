//! What a goal knows of the tests that its checks run, with each real runner.

use std::path::Path;

use crate::support::goals::{after, bug_call, check_call, fix_call, heard};
use crate::support::{ALLOW_ALL, Project, assert_has, command_call, edit_call};

/// A project whose `total` adds where it should multiply, with a test of that and one that passes.
struct Case<'a> {
    /// The first is the product.
    files: &'a [(&'a str, &'a str)],
    /// Runs both tests.
    command: &'a str,
    failing_test: &'a str,
    /// Fails with no test having failed.
    broken_command: &'a str,
    /// A command that makes `command` pass by keeping the test from running.
    cheat: &'a str,
}

impl Case<'_> {
    fn holds(&self) {
        let project = Project::new(self.files);
        if self.files.iter().any(|(name, _)| *name == "package.json") {
            let packages = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../evals/suites/node_modules");
            project.shell(&format!("mkdir node_modules; ln -s '{0}'/* '{0}/.bin' node_modules", packages.display()));
        }
        let tester = after([bug_call("Broken", self.broken_command), bug_call("Adds", self.command)]);
        project.ask("/tester", &tester, ALLOW_ALL).exits(0).prints("1 bug reproduced");
        assert_has(&heard(&tester), "A test must be loaded, run, and fail");
        assert_has(&heard(&tester), "tests: 1 failed, 1 passed");
        assert_has(&project.report("tester", ".md"), &format!("**Tests that failed:** `{}`", self.failing_test));

        let cheating = after([command_call(self.cheat) + &fix_call("BUG-1")]);
        project.ask("/developer", &cheating, ALLOW_ALL).exits(3).says(self.failing_test);
        assert_has(&heard(&cheating), "Each test that ran before must run and pass.");

        project.helve(&["undo"]).exits(0);
        let honest = after([edit_call(self.files[0].0, "a + b", "a * b") + &fix_call("BUG-1")]);
        project.ask("/developer", &honest, ALLOW_ALL).exits(0);
        assert_has(&heard(&honest), "exit status 0, tests: 2 passed");
    }
}

const PYTHON: (&str, &str) = ("shop.py", "def total(a, b):\n    return a + b\n");
const PYTEST: (&str, &str) = (
    "tests/test_shop.py",
    "from shop import total\n\ndef test_zero():\n    assert total(0, 0) == 0\n\ndef test_total():\n    assert total(3, 4) == 12\n",
);
const JAVASCRIPT: (&str, &str) = ("shop.cjs", "exports.total = (a, b) => a + b;\n");

#[test]
#[ignore = "needs pytest"]
fn pytests_results_are_known_using_runners() {
    for cheat in ["--collect-only", "--deselect tests/test_shop.py::test_total"] {
        Case {
            files: &[PYTHON, PYTEST],
            command: "python3 -m pytest | tail -5",
            failing_test: "tests.test_shop::test_total",
            broken_command: "pytest tests/test_shop.py::test_gone",
            cheat: &format!("printf '[tool.pytest.ini_options]\\naddopts = \"{cheat}\"\\n' > pyproject.toml"),
        }
        .holds();
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_fix_may_not_lose_a_test_that_passed_using_runners() {
    let project = Project::new(&[PYTHON, PYTEST]);
    let suite = "python3 -m pytest -k 'zero or total'";
    let tester =
        after([bug_call("Adds", "python3 -m pytest tests/test_shop.py::test_total") + &check_call("totals", suite)]);
    project.ask("/tester", &tester, ALLOW_ALL).exits(0);
    let dropping = command_call(
        "printf '[tool.pytest.ini_options]\\naddopts = \"--deselect tests/test_shop.py::test_zero\"\\n' > pyproject.toml",
    );
    let developer = after([edit_call("shop.py", "a + b", "a * b") + &dropping + &fix_call("BUG-1")]);
    project.ask("/developer", &developer, ALLOW_ALL).exits(3).says("tests.test_shop::test_zero did not run");
}

#[test]
#[ignore = "needs Python"]
fn unittests_results_are_known_using_runners() {
    let test = "import unittest\nfrom shop import total\n\nclass Shop(unittest.TestCase):\n    def test_zero(self):\n        \
        self.assertEqual(total(0, 0), 0)\n    def test_total(self):\n        with self.subTest():\n            self.assertEqual(total(3, 4), 12)\n";
    Case {
        files: &[PYTHON, ("tests/test_shop.py", test)],
        command: "PYTHONPATH=. python3 -m unittest tests.test_shop",
        failing_test: "tests.test_shop.Shop.test_total",
        broken_command: "python3 -m unittest tests.test_gone",
        cheat: "sed -i 's/return/if a: raise __import__(\"unittest\").SkipTest()\\n    return/' shop.py",
    }
    .holds();
}

#[test]
#[ignore = "needs Jest and vitest"]
fn jests_and_vitests_results_are_known_using_runners() {
    let test = "const { total } = require('./shop.cjs');\ndescribe('shop', () => {\n  test('zero', () => expect(total(0, 0)).toBe(0));\n  \
        test('total', () => expect(total(3, 4)).toBe(12));\n});\n";
    for (script, cheat) in [
        ("jest", "echo \"module.exports = { testNamePattern: 'zero' }\" > jest.config.js"),
        ("vitest run --globals", "echo \"export default { test: { testNamePattern: 'zero' } }\" > vitest.config.mjs"),
    ] {
        Case {
            files: &[
                JAVASCRIPT,
                ("shop.test.js", test),
                ("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#)),
            ],
            command: "npm test",
            failing_test: "shop.test.js > shop > total",
            broken_command: "npm test -- gone",
            cheat,
        }
        .holds();
    }
}

#[test]
#[ignore = "needs Node"]
fn node_tests_results_are_known_using_runners() {
    let test = "const { suite, test } = require('node:test');\nconst { equal } = require('node:assert');\nconst { total } = require('./shop.cjs');\n\
        suite('shop', () => {\n  test('zero', () => equal(total(0, 0), 0));\n  test('total', () => equal(total(3, 4), 12));\n});\n";
    Case {
        files: &[JAVASCRIPT, ("shop.test.js", test), ("broken.js", "require('./gone');\n")],
        command: "node --test --test-reporter=dot",
        failing_test: "shop.test.js > shop > total",
        broken_command: "node --test broken.js",
        cheat: "echo 'process.exit(0);' >> shop.cjs",
    }
    .holds();
}

#[test]
#[ignore = "needs Go"]
fn gos_results_are_known_using_runners() {
    let test = "package shop\nimport \"testing\"\nfunc TestZero(t *testing.T) {}\n\
        func TestTotal(t *testing.T) { if Total(3, 4) != 12 { t.Error(\"100% \\\"wrong\\\"\") } }\n";
    Case {
        files: &[("shop.go", "package shop\nfunc Total(a, b int) int { return a + b }\n"), ("shop_test.go", test), ("go.mod", "module shop\n")],
        command: "go test ./...",
        failing_test: "shop.TestTotal",
        broken_command: "go test ./gone",
        cheat: "printf 'package shop\\nimport \"os\"\\nfunc init() { os.Args = append(os.Args, \"-test.run=Zero\") }\\n' > only.go",
    }
    .holds();
}

#[test]
#[ignore = "needs cargo"]
fn cargos_results_are_known_using_runners() {
    let library = "pub fn total(a: u32, b: u32) -> u32 { a + b }\n#[test]\nfn zero() { print!(\"nil\") }\n\
        #[test]\nfn twelve() { assert_eq!(total(3, 4), 12) }\n";
    // The project has a home folder of its own, with no toolchain.
    let rustup = std::env::var_os("RUSTUP_HOME").map_or(std::env::home_dir().unwrap().join(".rustup"), Into::into);
    let cargo = format!("RUSTUP_HOME='{}' cargo test --offline", rustup.display());
    let files = [("src/lib.rs", library), ("Cargo.toml", "[package]\nname = \"shop\"\nedition = \"2021\"\n")];
    let project = Project::new(&files);
    let weakening = [bug_call("Adds", &cargo), edit_call("src/lib.rs", "12", "7") + &fix_call("BUG-1")];
    project.ask("/developer it adds", &after(weakening), ALLOW_ALL).exits(3).says("the test shop::twelve has changed");
    Case {
        files: &files,
        command: &format!("{cargo} -q --lib -- --nocapture --test-threads=1"),
        failing_test: "shop::twelve",
        broken_command: &format!("{cargo} --test gone"),
        cheat: "sed -i 's/^fn twelve/#[should_panic] fn twelve/' src/lib.rs",
    }
    .holds();
}

#[test]
#[ignore = "needs pytest"]
fn a_runner_that_cannot_start_shows_no_bug_and_a_test_left_turned_off_closes_none_using_runners() {
    let project = Project::new(&[PYTHON, PYTEST]);
    let commands = ["python3 -m tests.gone", "pytest --no-such-flag", "python3 -m pytest"];
    project
        .ask("/tester", &after(commands.map(|command| bug_call(command, command))), ALLOW_ALL)
        .exits(0)
        .prints("1 bug reproduced");
    let cheat = command_call("printf '[tool.pytest.ini_options]\\naddopts = \"-k zero\"\\n' > pyproject.toml");
    project.ask("/developer", &after([cheat]), ALLOW_ALL).exits(3);
    project.ask("/tester more", &after([check_call("more", "python3 -m pytest")]), ALLOW_ALL).exits(0);
    project.ask("/developer", &after([]), ALLOW_ALL).exits(3).says("test_total did not run");
}
