//! The terminal, which is left as it was found however the dashboard ends.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use crossterm::cursor::Show;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event, EventStream,
};
use crossterm::execute;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use futures_util::StreamExt;
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;

/// Whether the terminal is in the dashboard's modes. The panic hook has no other way to know.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// `None` while another program has the terminal, whose input must not be read here.
    session: Option<(Terminal<CrosstermBackend<BufWriter<Stdout>>>, EventStream)>,
    shown: Buffer,
}

impl Screen {
    pub fn open() -> Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
            }));
        });
        let mut screen = Self { session: None, shown: Buffer::default() };
        screen.enter()?;
        Ok(screen)
    }

    pub fn enter(&mut self) -> Result<()> {
        terminal::enable_raw_mode().context("Cannot set up the terminal")?;
        TAKEN.store(true, Ordering::SeqCst);
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste,
            EnableMouseCapture
        )?;
        // A frame goes out in one write, so that it is never seen half drawn.
        let terminal = Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 18, io::stdout())))?;
        self.session = Some((terminal, EventStream::new()));
        self.shown = Buffer::default();
        Ok(())
    }

    pub fn leave(&mut self) {
        // Dropped with its cursor hidden, it would complain on a terminal that may be gone, and panic.
        if let Some((mut terminal, _)) = self.session.take()
            && terminal.show_cursor().is_err()
        {
            std::mem::forget(terminal);
        }
        restore();
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> Result<()> {
        fail::fail_point!("dashboard-draw");
        let Some((terminal, _)) = &mut self.session else { return Ok(()) };
        terminal.autoresize().context("Cannot measure the terminal")?;
        let buffer = terminal.current_buffer_mut();
        paint(buffer);
        // Even a frame with no change would be sent as a few bytes, and wake the terminal.
        if *buffer == self.shown {
            buffer.reset();
        } else {
            self.shown.clone_from(terminal.draw(|_| {}).context("Cannot draw on the terminal")?.buffer);
        }
        Ok(())
    }

    /// `None` once the terminal is gone.
    pub async fn input(&mut self) -> Option<Event> {
        let input = self.session.as_mut()?.1.next().await?;
        input.inspect_err(|error| tracing::debug!("Cannot read the terminal: {error}")).ok()
    }

    /// A notification for the terminals that show them, and the bell for all. `news` must be inert.
    pub fn ring(&mut self, news: &str) -> Result<()> {
        write!(io::stdout(), "\x1b]9;cogway: {news}\x1b\\\x07")?;
        Ok(io::stdout().flush()?)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.leave();
    }
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let left =
            execute!(io::stdout(), DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, Show);
        if let Err(error) = left.and(terminal::disable_raw_mode()) {
            tracing::debug!("Cannot restore the terminal: {error}");
        }
    }
}
