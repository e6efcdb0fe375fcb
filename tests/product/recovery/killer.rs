//! The other end of cogway's crash points, which decides who dies at which.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use super::*;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// Known by how many commits came before it, in any daemon.
    Daemon { name: String, commits: u32, nth: u32 },
    /// Known by the job's action, and by how often this runner has come to a point of that name.
    Runner { name: String, action: String, cleaning: bool, nth: u32 },
}

pub struct Killer {
    socket: PathBuf,
    killed: Arc<Mutex<Vec<Point>>>,
    listening: Option<JoinHandle<()>>,
}

impl Killer {
    /// `dooms` is given each point, and the folder of the job that a runner is there for. `avenge` is
    /// called after each death.
    pub fn start(
        world: &mut World,
        mut dooms: impl FnMut(&Point, &str) -> bool + Send + 'static,
        mut avenge: impl FnMut(&Point) + Send + 'static,
    ) -> Self {
        let socket = socket(world);
        let listener = UnixListener::bind(&socket).unwrap();
        let killed = Arc::<Mutex<Vec<Point>>>::default();
        let record = killed.clone();
        let listening = std::thread::spawn(move || {
            let mut count = Count::default();
            for stream in listener.incoming() {
                let (mut stream, mut line) = (BufReader::new(stream.unwrap()), String::new());
                stream.read_line(&mut line).unwrap();
                let (pid, name, role, folder) = match line.trim_end().split('\t').collect::<Vec<_>>()[..] {
                    [pid, name, role @ ("daemon" | "runner"), folder, ..] => {
                        (pid.parse().unwrap(), name, role, folder)
                    }
                    ["stop"] => return,
                    _ => continue,
                };
                let point = count.point(pid, name, role, folder);
                if dooms(&point, folder) {
                    kill(pid);
                    assert_eq!(stream.read(&mut [0]).unwrap(), 0, "the socket closes as the process dies");
                    avenge(&point);
                    record.lock().unwrap().push(point);
                }
            }
        });
        Self { socket, killed, listening: Some(listening) }
    }

    pub fn killed(&self) -> Vec<Point> {
        self.killed.lock().unwrap().clone()
    }
}

/// Makes cogway's processes stop at their crash points, and gives the socket at which they do.
pub fn socket(world: &mut World) -> PathBuf {
    let socket = world.root.join("crash.sock");
    world.env.insert(cogway::process::CRASH_POINTS.to_owned(), socket.clone().into());
    socket
}

impl Drop for Killer {
    fn drop(&mut self) {
        if let Ok(mut stream) = UnixStream::connect(&self.socket) {
            std::io::Write::write_all(&mut stream, b"stop\n").unwrap();
        }
        let stopped = self.listening.take().unwrap().join();
        assert!(stopped.is_ok() || std::thread::panicking());
    }
}

#[derive(Default)]
struct Count {
    commits: u32,
    visits: HashMap<(u32, String, u32), u32>,
    /// By the job's folder. A later spec may say only that there is cleaning up to do.
    actions: HashMap<String, String>,
    /// By the runner's process id.
    cleaning: HashMap<u32, bool>,
}

impl Count {
    fn point(&mut self, pid: u32, name: &str, role: &str, folder: &str) -> Point {
        self.commits += u32::from(name == "after commit");
        let (name, commits) = (name.to_owned(), if role == "daemon" { self.commits } else { 0 });
        let nth = *self.visits.entry((pid, name.clone(), commits)).and_modify(|nth| *nth += 1).or_insert(1);
        if role == "daemon" {
            return Point::Daemon { name, commits, nth };
        }
        let read = |file| fs::read_to_string(format!("{folder}/{file}")).unwrap();
        let action = self.actions.entry(folder.to_owned()).or_insert_with(|| {
            let spec: Value = serde_json::from_str(&read("spec.json")).unwrap();
            let role = spec["variables"]["COGWAY_ROLE"].as_str().filter(|role| !role.is_empty());
            role.or(spec["action"]["do"].as_str()).unwrap().to_owned()
        });
        let cleaning = *self.cleaning.entry(pid).or_insert_with(|| !read("reports.jsonl").is_empty());
        Point::Runner { name, action: action.clone(), cleaning, nth }
    }
}
