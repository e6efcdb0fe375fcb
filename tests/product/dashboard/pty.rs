//! A program in a pseudo-terminal, and the screen that it makes.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Pty {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Arc<Mutex<Output>>,
}

pub struct Output {
    pub parser: vt100::Parser,
    pub bytes: Vec<u8>,
}

impl Pty {
    /// The program gets only the variables that `command` sets.
    pub fn spawn(command: &Command, columns: u16, rows: u16) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env_clear();
        builder.env("TERM", "xterm-256color");
        command.get_envs().for_each(|(name, value)| builder.env(name, value.unwrap()));
        command.get_current_dir().into_iter().for_each(|dir| builder.cwd(dir));
        let pair =
            native_pty_system().openpty(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();

        let parser = vt100::Parser::new(NonZeroU16::new(rows).unwrap(), NonZeroU16::new(columns).unwrap(), 0);
        let output = Arc::new(Mutex::new(Output { parser, bytes: Vec::new() }));
        let (mut reader, shared) = (pair.master.try_clone_reader().unwrap(), output.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let mut output = shared.lock().unwrap();
                output.parser.process(&chunk[..length]);
                output.bytes.extend(&chunk[..length]);
            }
        });
        Self { child, keyboard: pair.master.take_writer().unwrap(), master: pair.master, output }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn output(&self) -> MutexGuard<'_, Output> {
        self.output.lock().unwrap()
    }

    /// Waits until `text` is on the screen.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |output| output.parser.screen().contents().contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Output) -> bool) -> &mut Self {
        let begun = Instant::now();
        while !holds(&self.output()) {
            let screen = self.output().parser.screen().contents();
            assert!(begun.elapsed() < PATIENCE, "gave up waiting for `{what}` in\n{screen}");
            std::thread::sleep(Duration::from_millis(10));
        }
        self
    }
}
