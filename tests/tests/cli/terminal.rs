//! Drives the review's interface by its keys, through a pseudo-terminal.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use serde_json::Value;

use crate::scratch::Scratch;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);
const LEFT: &str = "\x1b[D";
const RIGHT: &str = "\x1b[C";

struct Terminal {
    pty: Arc<Pty>,
    child: Child,
    output: Receiver<Vec<u8>>,
    parser: vt100::Parser,
}

impl Terminal {
    fn start(scratch: &Scratch, arguments: &str) -> Self {
        Self::sized(scratch, arguments, 30, 100)
    }

    fn sized(scratch: &Scratch, arguments: &str, rows: u16, columns: u16) -> Self {
        let (pty, plain) = (Arc::new(Pty::new().unwrap()), scratch.command(arguments));
        let pts = pty.pts().unwrap();
        pty.resize(Size::new(rows, columns)).unwrap();
        let child = Command::new(plain.get_program())
            .args(plain.get_args())
            .envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(scratch.path(""))
            .spawn(&pts)
            .unwrap();
        let ((sender, output), reader) = (channel(), pty.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.as_ref().read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        Self { pty, child, output, parser: vt100::Parser::new(rows, columns, 0) }
    }

    /// Waits until the screen has this text, and returns the whole screen.
    #[track_caller]
    fn sees(&mut self, text: &str) -> String {
        loop {
            let screen = self.parser.screen().contents();
            if screen.contains(text) {
                return screen;
            }
            match self.output.recv_timeout(PATIENCE) {
                Ok(bytes) => self.parser.process(&bytes),
                Err(_) => panic!("no `{text}` on the screen:\n{screen}"),
            }
        }
    }

    #[track_caller]
    fn press(&mut self, keys: &str, then: &str) -> String {
        self.pty.as_ref().write_all(keys.as_bytes()).unwrap();
        self.sees(then)
    }

    #[track_caller]
    fn quit(mut self) -> String {
        let screen = self.press("q", "-o OUT");
        assert!(self.child.wait().unwrap().success());
        assert!(!self.parser.screen().alternate_screen() && !self.parser.screen().hide_cursor());
        screen
    }
}

/// Kills the review, as a power cut would.
impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What a review with these keys makes of a file of one item.
#[track_caller]
fn edited(name: &str, file: &str, keys: &str) -> String {
    let scratch = Scratch::new();
    scratch.write(name, file);
    let mut terminal = Terminal::start(&scratch, &format!("review {name} --log log --audit"));
    terminal.sees("accept");
    terminal.press(keys, "Nothing is left to ask");
    terminal.quit();
    scratch.run(&format!("apply {name} --log log -o -"))
}

#[test]
fn a_killed_review_loses_nothing_and_resumes() {
    let scratch = Scratch::new();
    let findings = scratch.json("check intents.csv")["findings"].as_array().unwrap().clone();
    let place = |rank: usize| format!("intents.csv:{} ", findings[rank]["line"]);
    let review = "review intents.csv --log log --fixed";

    let mut terminal = Terminal::start(&scratch, review);
    terminal.sees(&place(0));
    terminal.sees(findings[0]["text"].as_str().unwrap());
    terminal.press("\r", "1 corrected");
    terminal.press("k", "1 kept");
    terminal.press("s", "1 skipped");
    terminal.press("a", "2 corrected");
    scratch.refuses("review intents.csv --log log --oracle gold/intents.csv", &["another review"]);
    drop(terminal);

    let before = scratch.read("log");
    let mut terminal = Terminal::start(&scratch, review);
    terminal.sees("2 corrected · 1 kept · 1 skipped");
    terminal.press("u", "Undone");
    terminal.sees(&place(3));
    terminal.sees(&format!("answer  {}", findings[3]["suggested"].as_str().unwrap()));
    terminal.press("d", "1 dropped");
    assert!(terminal.quit().contains("1 corrected, 1 kept, 1 dropped, 1 skipped"));
    assert!(scratch.read("log").starts_with(&before));

    let mut lines =
        Vec::from_iter(scratch.read("intents.csv").lines().map(|line| format!("{line}\n")));
    let index = |finding: &Value| finding["line"].as_u64().unwrap() as usize - 1;
    let text = lines[index(&findings[0])].rsplit_once(',').unwrap().0.to_owned();
    lines[index(&findings[0])] = format!("{text},{}\n", findings[0]["suggested"].as_str().unwrap());
    lines.remove(index(&findings[3]));
    assert_eq!(scratch.run("apply intents.csv --log log -o -"), lines.concat());
    assert_eq!(scratch.json("check intents.csv --log log")["findings"][0], findings[2]);

    Terminal::start(&scratch, &format!("{review} --revisit-skipped")).sees(&place(2));
}

#[test]
fn the_learners_are_refitted_in_the_background() {
    let scratch = Scratch::new();
    let mut terminal =
        Terminal::start(&scratch, "review entities.conll --log log --refit-every 2 --budget 3");
    terminal.sees("The model gives");
    terminal.press("\r\r", "1 refit");
    terminal.press("\r", "budget of questions is used up");
    assert!(terminal.quit().contains("3 corrected"));
}

#[test]
fn spans_are_moved_retyped_added_and_removed() {
    let file =
        "Ada B-PER\nByron O\nleft B-LOC\nthe B-PER\nOld I-PER\nTown I-PER\nfor O\nAcme O\n\n";
    let keys = format!(".{RIGHT}x{RIGHT}]1{RIGHT}{RIGHT}{RIGHT}{LEFT}{RIGHT}lORG\r\r");
    let wanted =
        "Ada B-PER\nByron I-PER\nleft O\nthe O\nOld B-LOC\nTown I-LOC\nfor O\nAcme B-ORG\n\n";
    assert_eq!(edited("a.conll", file, &keys), wanted);
}

#[test]
fn labels_are_picked_in_every_other_task() {
    let tokens = "dogs NOUN\nbark NOUN\nloudly ADV\n\n";
    assert_eq!(
        edited("a.conll", tokens, &format!("{RIGHT}lVERB\r\r")),
        tokens.replace("bark NOUN", "bark VERB")
    );
    let row = |labels: &str| format!("{{\"text\": \"a cheap room\", \"labels\": {labels}}}\n");
    assert_eq!(
        edited("a.jsonl", &row(r#"["food", "room"]"#), "1lprice\r\r"),
        row(r#"["price", "room"]"#)
    );
    let pairs = row(r#"[["food", "NEG"], ["room", "POS"]]"#);
    assert_eq!(edited("a.jsonl", &pairs, "lfood: p\r\r"), pairs.replace("NEG", "POS"));
    assert_eq!(
        edited("a.csv", "text,label\nplay some jazz,rain\n", "lmusic\r"),
        "text,label\nplay some jazz,music\n"
    );
}

#[test]
fn one_decision_serves_its_like_occurrences() {
    let scratch = Scratch::new();
    // Five sentences alike in their error, then a sixth whose invalid tag puts it first.
    let sentence = |first: &str, tag: &str| format!("{first} O\njoined O\nZorblat {tag}\n. O\n\n");
    let errors = ["She", "He", "They", "We", "You"].map(|first| sentence(first, "B-LOC")).concat();
    let clean = scratch.read("gold/entities.conll");
    scratch.write("a.conll", format!("{}\n\n{errors}{}", clean.trim_end(), sentence("I", "I-LOC")));

    let mut terminal = Terminal::start(&scratch, "review a.conll --log log");
    terminal.sees("I joined Zorblat");
    terminal.press("lORG\r\r", "5 like occurrences");
    terminal.sees("corrected before");
    terminal.press("m", "5 of 5 chosen");
    terminal.press("\r", "6 corrected");
    terminal.press("u", "1 corrected");
    terminal.press("ulORG\r\rm ", "4 of 5 chosen");
    terminal.press("\r", "5 corrected");
    terminal.quit();
    let fixed = scratch.run("apply a.conll --log log -o -");
    assert_eq!(fixed.matches("Zorblat B-ORG").count(), 5);
    assert!(fixed.contains(&sentence("She", "B-LOC")));
}

#[test]
fn text_and_pastes_cannot_steer_the_review() {
    let scratch = Scratch::new();
    scratch.write(
        "a.jsonl",
        "{\"text\": \"red \\u001b]0;title\\u0007 北京\", \"label\": \"a\\u001b[2Jb\"}\n",
    );
    let mut terminal = Terminal::start(&scratch, "review a.jsonl --log log --audit");
    terminal.sees("red ␛]0;title␇ 北京");
    terminal.press("\x1b[200~dak\r\x1b[201~?", "every answer is already in the log");
    terminal.press(" u", "nothing to undo");
    assert_eq!(terminal.parser.screen().title(), "");

    let mut tiny = Terminal::sized(&scratch, "review entities.conll --log tiny --audit", 3, 12);
    tiny.sees("──");
    tiny.pty.as_ref().write_all(b"?.lx\rkq").unwrap();
    assert!(tiny.child.wait().unwrap().success());
}

#[test]
fn votes_are_reviewed_and_resumed() {
    let scratch = Scratch::new();
    scratch.write(
        "votes.csv",
        "item,ann,bo,cy\none,yes,yes,yes\ntwo,no,no,no\nthree,yes,no,maybe\nfour,no,no,yes\n",
    );
    let mut terminal =
        Terminal::start(&scratch, "review votes.csv --log log --strategy vote-entropy");
    terminal.sees("Item three");
    terminal.sees("from cy");
    terminal.press("lyes\r", "Item four");
    terminal.press("d", "cannot be dropped");
    drop(terminal);

    let mut terminal = Terminal::start(&scratch, "review votes.csv --log log");
    terminal.sees("1 corrected");
    terminal.press("u", "Item three");
    terminal.press("1", "Item four");
    terminal.quit();
    scratch.run("apply votes.csv --log log -o labels.tsv");
    assert_eq!(scratch.table("labels.tsv")[2]["label"], "maybe");
}
