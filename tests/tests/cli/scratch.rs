use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// One example of each task: text, token, span, multilabel, aspect.
pub const EXAMPLES: [&str; 5] =
    ["intents.csv", "tags.conllu", "entities.conll", "topics.jsonl", "aspects.jsonl"];

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A temporary folder with copies of the examples and of their `gold/` versions.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(scratch.path("gold")).unwrap();
        for name in EXAMPLES.iter().flat_map(|name| [(*name).to_owned(), format!("gold/{name}")]) {
            std::fs::copy(repository().join("examples").join(&name), scratch.path(&name)).unwrap();
        }
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A tab-separated file without quoted cells, as one map for each row.
    pub fn table(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        let text = self.read(name);
        let mut lines = text.lines().map(|line| line.split('\t').map(str::to_owned));
        let header = Vec::from_iter(lines.next().unwrap());
        lines.map(|cells| header.iter().cloned().zip(cells).collect()).collect()
    }

    /// The command with arguments that are separated by spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_aed-under-test"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
            .env("AED_CACHE", self.path("cache"))
            .env("HF_HUB_OFFLINE", "1")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    fn expect(&self, status: i32, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "aed {arguments}: {errors}");
        output
    }

    /// The standard output of a command that must succeed.
    pub fn run(&self, arguments: &str) -> String {
        String::from_utf8(self.expect(0, arguments).stdout).unwrap()
    }

    /// The same with `--json`, parsed.
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{arguments} --json"))).unwrap()
    }

    /// Asserts that a command fails with status 2 and a message that has all these parts.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, parts: &[&str]) {
        let message = String::from_utf8(self.expect(2, arguments).stderr).unwrap();
        parts.iter().for_each(|part| assert!(message.contains(part), "no `{part}` in: {message}"));
    }
}
