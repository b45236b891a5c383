//! Makes a bridge of a dialect.

use crate::json::Json;
use crate::{Asked, Dialect, event, tool};
use std::{cell::RefCell, marker::PhantomData};
use svs_sdk::bridge::{Bridge, Client, Decoded, Outcome, Reply};

pub struct Adapter<D>(PhantomData<D>);

thread_local! {
    static ASKED: RefCell<Option<Asked>> = const { RefCell::new(None) };
}

fn with_asked<T>(read: impl FnOnce(&Asked) -> Option<T>) -> Option<T> {
    ASKED.with_borrow(|asked| read(asked.as_ref()?))
}

fn decode<D: Dialect>(bytes: &[u8], named: bool) -> Decoded {
    let payload = Json::parse(bytes);
    if !D::SENDER.takes(&payload, named) {
        return Decoded::NotMine;
    }
    match event::read(&payload) {
        Ok(mut event) => {
            D::refine(&payload, &mut event);
            Decoded::Event(event)
        }
        Err(why) => Decoded::Ignored(why),
    }
}

impl<D: Dialect> Bridge for Adapter<D> {
    fn describe() -> Client {
        D::describe()
    }

    fn decode(payload: Vec<u8>, named: bool) -> Decoded {
        #[cfg(target_arch = "wasm32")]
        svs_sdk::log_panics(svs_sdk::bridge::log);
        let decoded = decode::<D>(&payload, named);
        ASKED.set(match &decoded {
            Decoded::Event(event) => Some(Asked::new(event, payload)),
            _ => None,
        });
        decoded
    }

    fn raw_input() -> Option<String> {
        with_asked(|asked| tool::raw_input(&asked.payload()))
    }

    fn written_text() -> Option<String> {
        with_asked(|asked| tool::written_text(&asked.payload()))
    }

    fn encode(outcome: Outcome) -> Reply {
        let stdout = with_asked(|asked| D::answer(asked, asked.carriable(outcome)).into_line());
        Reply { stdout: stdout.unwrap_or_default(), stderr: String::new(), status: 0 }
    }
}
