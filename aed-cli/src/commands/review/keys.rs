//! What is on the screen, and what each key does to it.

use std::ops::ControlFlow;

use aed::Task;
use aed::review::{Action, Answer, Draft, Edge, Question, Ranking, Session};
use aed::task::Annotation;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::render::style::counted;

/// Up to this many labels each have a digit.
pub const DIGITS: usize = 9;

pub enum Mode {
    Asking,
    Picking { typed: String, row: usize },
    Like { chosen: Vec<bool>, row: usize },
    Help,
}

pub struct Screen<'a> {
    pub session: &'a mut dyn Session,
    /// None when the questions or the budget have run out.
    pub asking: Option<(Question, Draft)>,
    pub choices: Vec<Annotation>,
    pub mode: Mode,
    /// What the last key did, or why it failed.
    pub notice: Result<String, String>,
    /// How many lines the text is moved up by hand.
    pub scroll: isize,
    pub refits: usize,
    budget: usize,
    /// For each step of this sitting that stands, whether it used up a question.
    steps: Vec<bool>,
}

impl<'a> Screen<'a> {
    pub fn new(session: &'a mut dyn Session, budget: usize) -> Self {
        let notice = match session.decisions().misfits().len() {
            0 => Ok(String::new()),
            count => Err(format!(
                "left out, as the file has changed: {} of the log",
                counted(count, "decision")
            )),
        };
        let mut screen = Self {
            session,
            asking: None,
            choices: Vec::new(),
            mode: Mode::Asking,
            notice,
            scroll: 0,
            refits: 0,
            budget,
            steps: Vec::new(),
        };
        screen.advance();
        screen
    }

    pub fn is_over_budget(&self) -> bool {
        self.steps.iter().filter(|&&is_question| is_question).count() >= self.budget
    }

    /// The question on the screen stays; the next one comes from the new ranking.
    pub fn adopt(&mut self, ranking: Ranking) {
        self.session.adopt(ranking);
        self.refits += 1;
    }

    fn advance(&mut self) {
        let question = self.session.question().filter(|_| !self.is_over_budget());
        self.asking = question.map(|question| {
            let draft = Draft::new(&question);
            (question, draft)
        });
        (self.choices, self.mode, self.scroll) = (self.session.choices(), Mode::Asking, 0);
    }

    /// The choices that have the typed text, the closest first; then that text as a new label.
    pub fn matches(&self, typed: &str) -> Vec<(Annotation, bool)> {
        let (wanted, name) =
            (typed.to_lowercase(), |choice: &Annotation| choice.to_string().to_lowercase());
        let mut known =
            Vec::from_iter(self.choices.iter().filter(|choice| name(choice).contains(&wanted)));
        known.sort_by_cached_key(|choice| {
            (name(choice) != wanted, !name(choice).starts_with(&wanted))
        });
        let new = self.asking.as_ref().and_then(|(_, draft)| draft.choice_named(typed));
        let new = new.filter(|new| !self.choices.iter().any(|choice| name(choice) == name(new)));
        known
            .into_iter()
            .map(|choice| (choice.clone(), false))
            .chain(new.map(|new| (new, true)))
            .collect()
    }

    pub fn paste(&mut self, text: &str) {
        if let Mode::Picking { typed, row } = &mut self.mode {
            typed.extend(text.chars().filter(|c| !c.is_control()));
            *row = 0;
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> ControlFlow<()> {
        if key.modifiers.contains(KeyModifiers::CONTROL)
            && !key.modifiers.contains(KeyModifiers::ALT)
        {
            let is_interrupt = matches!(key.code, KeyCode::Char('c' | 'd'));
            return if is_interrupt { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        }
        let done = match std::mem::replace(&mut self.mode, Mode::Asking) {
            Mode::Asking if key.code == KeyCode::Char('q') => return ControlFlow::Break(()),
            Mode::Asking => self.press_asking(key.code),
            Mode::Picking { typed, row } => self.press_picking(key.code, typed, row),
            Mode::Like { chosen, row } => self.press_like(key.code, chosen, row),
            Mode::Help => Ok(()),
        };
        if let Err(error) = done {
            self.notice = Err(error.to_string());
        }
        ControlFlow::Continue(())
    }

    fn press_asking(&mut self, key: KeyCode) -> aed::Result<()> {
        match key {
            KeyCode::Char('?') => self.mode = Mode::Help,
            KeyCode::Char('u') => return self.undo(),
            KeyCode::Char('m') if !self.session.like().is_empty() => {
                self.mode = Mode::Like { chosen: vec![true; self.session.like().len()], row: 0 };
            }
            KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown => {
                self.scroll += vertical(key)
            }
            _ => return self.press_editing(key),
        }
        Ok(())
    }

    fn press_editing(&mut self, key: KeyCode) -> aed::Result<()> {
        let Some((question, draft)) = &mut self.asking else { return Ok(()) };
        match key {
            KeyCode::Enter | KeyCode::Char('a') => {
                let labels = draft.labels().to_vec();
                return self.answer(Answer::Label(labels));
            }
            KeyCode::Char('k') => return self.answer(Answer::Keep),
            KeyCode::Char('s') => return self.answer(Answer::Skip),
            KeyCode::Char('d') => return self.answer(Answer::Drop),
            KeyCode::Char('l') => self.mode = Mode::Picking { typed: String::new(), row: 0 },
            KeyCode::Char(digit @ '1'..='9') if self.choices.len() <= DIGITS => {
                let choice = self.choices.get(digit as usize - '1' as usize).cloned();
                return choice.map_or(Ok(()), |choice| self.pick(&choice));
            }
            KeyCode::Left | KeyCode::Right => draft.step(key == KeyCode::Right),
            KeyCode::Tab => {
                let mut doubts =
                    Vec::from_iter(question.doubts.iter().filter_map(|doubt| doubt.tokens.clone()));
                doubts.sort_by_key(|tokens| tokens.start);
                let next =
                    doubts.iter().find(|tokens| tokens.start >= draft.selection().end as usize);
                next.or(doubts.first()).into_iter().for_each(|tokens| draft.select(tokens.clone()));
            }
            KeyCode::Char(key @ ('[' | ']')) => draft.move_edge(Edge::Start, key == ']'),
            KeyCode::Char(key @ (',' | '.')) => draft.move_edge(Edge::End, key == '.'),
            KeyCode::Char('x') | KeyCode::Delete | KeyCode::Backspace => draft.remove(),
            KeyCode::Char('r') if draft.labels() == question.given => {
                draft.reset(&question.suggested)
            }
            KeyCode::Char('r') => draft.reset(&question.given),
            _ => {}
        }
        self.scroll = 0;
        Ok(())
    }

    fn press_picking(&mut self, key: KeyCode, mut typed: String, row: usize) -> aed::Result<()> {
        let matches = self.matches(&typed);
        let row = match key {
            KeyCode::Esc => return Ok(()),
            KeyCode::Enter if row < matches.len() => return self.pick(&matches[row].0),
            KeyCode::Char(letter) => {
                typed.push(letter);
                0
            }
            KeyCode::Backspace => typed.pop().map_or(row, |_| 0),
            _ => moved(row, key, matches.len()),
        };
        self.mode = Mode::Picking { typed, row };
        Ok(())
    }

    fn press_like(&mut self, key: KeyCode, mut chosen: Vec<bool>, row: usize) -> aed::Result<()> {
        match key {
            KeyCode::Esc | KeyCode::Char('q') => return Ok(()),
            KeyCode::Enter | KeyCode::Char('a') => {
                let indices = Vec::from_iter((0..chosen.len()).filter(|&index| chosen[index]));
                if !indices.is_empty() {
                    self.session.answer_like(&indices)?;
                    self.steps.push(false);
                    self.notice =
                        Ok(format!("Decided {} alike.", counted(indices.len(), "occurrence")));
                    self.advance();
                }
                return Ok(());
            }
            KeyCode::Char(' ') => chosen[row] ^= true,
            KeyCode::Char('*') => chosen = vec![chosen.contains(&false); chosen.len()],
            _ => {}
        }
        self.mode = Mode::Like { row: moved(row, key, chosen.len()), chosen };
        Ok(())
    }

    /// A text has one label, so picking it is the whole answer.
    fn pick(&mut self, choice: &Annotation) -> aed::Result<()> {
        let Some((question, draft)) = &mut self.asking else { return Ok(()) };
        draft.pick(choice);
        if question.task == Task::Text { self.press_editing(KeyCode::Enter) } else { Ok(()) }
    }

    fn answer(&mut self, answer: Answer) -> aed::Result<()> {
        let Some((question, _)) = &self.asking else { return Ok(()) };
        let done = match self.session.answer(question, answer)? {
            Action::Keep => "Kept",
            Action::Change => "Corrected",
            Action::Drop => "Dropped",
            Action::Skip => "Skipped",
        };
        self.notice = Ok(format!("{done} {}.", question.place));
        self.steps.push(true);
        self.advance();
        Ok(())
    }

    fn undo(&mut self) -> aed::Result<()> {
        let is_undone = self.session.undo()?;
        self.notice =
            Ok(if is_undone { "Undone." } else { "There is nothing to undo." }.to_owned());
        if is_undone {
            self.steps.pop();
            self.advance();
        }
        Ok(())
    }
}

fn vertical(key: KeyCode) -> isize {
    match key {
        KeyCode::Up => -1,
        KeyCode::Down => 1,
        KeyCode::PageUp => -10,
        KeyCode::PageDown => 10,
        _ => 0,
    }
}

fn moved(row: usize, key: KeyCode, rows: usize) -> usize {
    row.saturating_add_signed(vertical(key)).min(rows.saturating_sub(1))
}
