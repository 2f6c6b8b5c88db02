//! Faults that end an episode by unwinding.

use std::any::Any;

struct Failure(String);

/// Ends the episode with a fault of the layer being called, from a method that returns no
/// verdict. `cause` completes a sentence about the defense: "crashed".
#[cold]
pub fn fail(cause: String) -> ! {
    std::panic::resume_unwind(Box::new(Failure(cause)))
}

/// What a caught panic, or [`fail`], says about the defense.
#[cold]
pub fn cause_of_panic(panic: Box<dyn Any + Send>) -> String {
    if let Some(Failure(cause)) = panic.downcast_ref() {
        return cause.clone();
    }
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied());
    format!("panicked: {}", message.unwrap_or("with no message"))
}
