//! Ctrl-C and `kill`: finish the file that is being written, and then die of the signal.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long a write may hold up the end.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn end_cleanly() {
    // Without the handler, a signal still ends the process and no file is half replaced.
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        for signal in &mut signals {
            crate::files::stop_writing(PATIENCE);
            // Held to the end, so that no progress bar is drawn again once its line is wiped.
            let mut terminal = std::io::stderr().is_terminal().then(|| std::io::stderr().lock());
            let _ = terminal.as_mut().map(|terminal| terminal.write_all(b"\r\x1b[2K"));
            // A shell stops its script only if the command really died of the signal.
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
}
