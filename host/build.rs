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
    link_statically()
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
fn link_statically() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=SVS_LINK_DYNAMIC");
    let variable = |name| env::var(name).unwrap_or_default();
    let is_native_glibc =
        variable("TARGET") == variable("HOST") && variable("TARGET").ends_with("-linux-gnu");
    if !is_native_glibc || !variable("SVS_LINK_DYNAMIC").is_empty() {
        return Ok(());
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
        return Ok(());
    };
    let script = format!("GROUP({})\n", archives.join(" "));
    let folder = PathBuf::from(variable("OUT_DIR"));
    for library in ["c", "m", "gcc_s", "pthread", "dl", "rt", "util"] {
        fs::write(folder.join(format!("lib{library}.so")), &script)?;
    }
    for argument in [&format!("-L{}", folder.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Its quoted path. None where the static C library is not installed.
fn find_archive(name: &str) -> Option<String> {
    let compiler = env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".to_owned());
    let output = Command::new(compiler).arg(format!("-print-file-name={name}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    Path::new(path.trim()).is_absolute().then(|| format!("\"{}\"", path.trim()))
}
