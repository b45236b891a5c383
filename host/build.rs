//! Works out at build time what the hook would otherwise work out on every call.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    process::Command,
};

fn main() -> io::Result<()> {
    fingerprint_built_ins()?;
    for arguments in [static_linking()?, function_order()] {
        if can_link_with(&arguments)? {
            arguments.iter().for_each(|word| println!("cargo::rustc-link-arg-bins={word}"));
        }
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// The key under which this binary's built-in guests are cached.
fn fingerprint_built_ins() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    env::var("CARGO_PKG_VERSION").ok().hash(&mut hasher);
    for name in ["bridge-claude", "bridge-grok", "bridge-kimi", "collision", "matcher"] {
        let path = format!("guests/built/{name}.wasm");
        println!("cargo::rerun-if-changed={path}");
        fs::read(path)?.hash(&mut hasher);
    }
    println!("cargo::rustc-env=BUILT_INS_KEY={:016x}", hasher.finish());
    Ok(())
}

/// Dynamic loading costs a third of a hook's time. `-C target-feature=+crt-static` would avoid it,
/// but a package cannot ask for that, and `cargo install --git` reads no `.cargo/config.toml`. So the
/// linker is given stand-ins for the shared C libraries, which name the static ones.
fn static_linking() -> io::Result<Vec<String>> {
    println!("cargo::rerun-if-env-changed=SVS_LINK_DYNAMIC");
    let is_native_glibc =
        variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    if !is_native_glibc || !variable("SVS_LINK_DYNAMIC").is_empty() {
        return Ok(Vec::new());
    }
    let archives = [
        "libc.a",
        "libm.a",
        "libgcc.a",
        "libgcc_eh.a",
        "libpthread.a",
        "libdl.a",
        "librt.a",
        "libutil.a",
    ];
    let Some(archives) = archives.into_iter().map(find_archive).collect::<Option<Vec<_>>>() else {
        return Ok(Vec::new());
    };
    let script = format!("GROUP({})\n", archives.join(" "));
    let folder = PathBuf::from(variable("OUT_DIR"));
    for library in ["c", "m", "gcc_s", "pthread", "dl", "rt", "util"] {
        fs::write(folder.join(format!("lib{library}.so")), &script)?;
    }
    Ok(vec![format!("-L{}", folder.display()), "-static".into(), "-no-pie".into()])
}

/// A hook runs a tenth of the binary's code. Side by side, that takes far fewer page faults. The
/// kernel maps 64 KiB at each, and does so fastest where they line up with the file's own.
fn function_order() -> Vec<String> {
    println!("cargo::rerun-if-changed=host/hot.ld");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return Vec::new();
    }
    let script = format!("{}/host/hot.ld", variable("CARGO_MANIFEST_DIR"));
    vec!["-T".into(), script, "-Wl,-z,max-page-size=65536".into()]
}

/// Both are only speed-ups, and not every linker that a user may have chosen takes them.
fn can_link_with(arguments: &[String]) -> io::Result<bool> {
    if arguments.is_empty() {
        return Ok(false);
    }
    let probe = PathBuf::from(variable("OUT_DIR")).join("probe.rs");
    fs::write(&probe, "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&probe).args(["--target", &variable("TARGET"), "--out-dir", &variable("OUT_DIR")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|word| format!("-Clink-arg={word}")));
    Ok(rustc.output()?.status.success())
}

/// Its quoted path. None where the static C library is not installed.
fn find_archive(name: &str) -> Option<String> {
    let compiler = env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".to_owned());
    let output = Command::new(compiler).arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    Path::new(path.trim()).is_absolute().then(|| format!("\"{}\"", path.trim()))
}
