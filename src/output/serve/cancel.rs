//! Ends a run when its time is up, or when the page no longer waits for it.

use std::io::{self, Read};
use std::net::TcpStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use harness::runner::Progress;

/// Says whether a run is to end.
pub struct Cancel(pub Arc<AtomicBool>);

impl Cancel {
    /// Cancels after `limit`, or once `stream` is closed. The page sends nothing after its request,
    /// so one read waits for both.
    pub fn watching(stream: &TcpStream, limit: Duration) -> io::Result<Self> {
        let (mut stream, flag) = (stream.try_clone()?, Arc::new(AtomicBool::new(false)));
        stream.set_read_timeout(Some(limit))?;
        let cancel = Self(flag.clone());
        std::thread::Builder::new().spawn(move || {
            let _ = stream.read(&mut [0]);
            flag.store(true, Relaxed);
        })?;
        Ok(cancel)
    }
}

impl Progress for Cancel {
    fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
