//! The event loop, with refits on a second thread.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use aed::review::{Ranking, Session};
use aed::{Config, Monitor, Pipeline};
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind,
};
use ratatui::crossterm::execute;

use super::draw;
use super::keys::Screen;
use crate::failure::Result;

/// How often a running refit is looked in on.
const PATIENCE: Duration = Duration::from_millis(100);

struct Stop(AtomicBool);

impl Monitor for Stop {
    fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// However the loop ends, the terminal is given back and a refit is not waited for.
struct Leaving<'a>(&'a Stop);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        self.0.0.store(true, Relaxed);
        let _ = execute!(std::io::stdout(), DisableBracketedPaste);
        ratatui::restore();
    }
}

pub fn run(session: &mut dyn Session, config: &Config, budget: usize) -> Result<()> {
    let stop = Stop(AtomicBool::new(false));
    let pipeline = &Pipeline::new(config)?.with_monitor(&stop);
    thread::scope(|scope| {
        let _leaving = Leaving(&stop);
        let mut terminal = ratatui::try_init()?;
        // Pasted text then comes as one event, and not as keys that would each give an answer.
        let _ = execute!(std::io::stdout(), EnableBracketedPaste);
        let mut screen = Screen::new(session, budget);
        let mut running: Option<ScopedJoinHandle<aed::Result<Ranking>>> = None;
        loop {
            match running.take_if(|refit| refit.is_finished()).map(ScopedJoinHandle::join) {
                Some(Ok(Ok(ranking))) => screen.adopt(ranking),
                Some(Ok(Err(error))) => screen.notice = Err(format!("the refit failed: {error}")),
                Some(Err(panic)) => std::panic::resume_unwind(panic),
                None => {}
            }
            running = running.or_else(|| {
                Some(screen.session.refit()?).map(|refit| scope.spawn(move || refit.run(pipeline)))
            });
            terminal.draw(|frame| draw::draw(frame, &mut screen, running.is_some()))?;
            if running.is_some() && !event::poll(PATIENCE)? {
                continue;
            }
            match event::read()? {
                Event::Key(key)
                    if key.kind != KeyEventKind::Release && screen.press(key).is_break() =>
                {
                    return Ok(());
                }
                Event::Paste(text) => screen.paste(&text),
                _ => {}
            }
        }
    })
}
