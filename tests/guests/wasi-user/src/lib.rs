//! Imports WASI 0.2, as other toolchains' output does, and uses it as it is told: by its `mode`
//! setting, else by the written text or the command line. Any other text passes.
//!
//! `sleep` waits for an hour, `flood` writes without end, `print` writes one line to each stream,
//! `http` makes a request that has no address, and `report` denies with what it was granted. It
//! connects nowhere.

use svs_sdk::policy::{self, Request, Setting, Verdict, deny, note, pass};
use wasip2::cli::{environment, stderr::get_stderr, stdin::get_stdin, stdout::get_stdout};
use wasip2::clocks::monotonic_clock;
use wasip2::filesystem::preopens;
use wasip2::http::{outgoing_handler::handle, types::Fields, types::OutgoingRequest};
use wasip2::sockets::network::IpAddressFamily::Ipv4;
use wasip2::sockets::{tcp_create_socket::create_tcp_socket, udp_create_socket::create_udp_socket};

svs_sdk::policy!(check, on: BEFORE_EDIT | BEFORE_SHELL, settings: { "mode": Text });

const HOUR_IN_NANOSECONDS: u64 = 3_600_000_000_000;

fn check(_: &Request) -> Verdict {
    let order = match policy::setting("mode") {
        Some(Setting::Text(mode)) => mode,
        _ => policy::written_text().or_else(policy::command_line).unwrap_or_default(),
    };
    match order.trim() {
        "sleep" => {
            monotonic_clock::subscribe_duration(HOUR_IN_NANOSECONDS).block();
            note("wasi-user woke up")
        }
        "print" => {
            print(b"wasi-user printed this\n");
            pass()
        }
        "flood" => loop {
            print(&[b'x'; 4096]);
        },
        "http" => {
            let response = handle(OutgoingRequest::new(Fields::new()), None);
            note(format!("wasi-user got {:?}", response.map(|future| future.subscribe().ready())))
        }
        "report" => deny(report()),
        _ => pass(),
    }
}

fn print(bytes: &[u8]) {
    for stream in [get_stdout(), get_stderr()] {
        // A host may close a stream that it has heard enough of. This guest goes on regardless.
        let _ = stream.blocking_write_and_flush(bytes);
    }
}

fn report() -> String {
    format!(
        "preopens={} environment={} arguments={} stdin={} tcp={} udp={}",
        preopens::get_directories().len(),
        environment::get_environment().len(),
        environment::get_arguments().len(),
        get_stdin().read(4096).map_or(0, |bytes| bytes.len()),
        create_tcp_socket(Ipv4).is_ok(),
        create_udp_socket(Ipv4).is_ok(),
    )
}
