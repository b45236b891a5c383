//! Processes, as libproc and sysctl show them.

use std::{io, mem::MaybeUninit, ptr};

fn info(pid: u32) -> io::Result<libc::proc_bsdinfo> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: the buffer has the size that is passed, and all zeroes is a valid `proc_bsdinfo`.
    unsafe {
        let buffer = info.as_mut_ptr().cast();
        if libc::proc_pidinfo(pid.cast_signed(), libc::PROC_PIDTBSDINFO, 0, buffer, size) != size {
            return Err(io::Error::last_os_error());
        }
        Ok(info.assume_init())
    }
}

/// None for a zombie too.
pub fn start_and_name(pid: u32) -> Option<(u64, String)> {
    let info = info(pid).ok().filter(|info| info.pbi_status != libc::SZOMB)?;
    let name: Vec<u8> = info.pbi_comm.iter().map(|&c| c as u8).take_while(|&c| c != 0).collect();
    let started = info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec;
    Some((started, String::from_utf8_lossy(&name).into_owned()))
}

/// The process exists, but a sandbox keeps us from reading about it.
pub fn is_hidden(pid: u32) -> bool {
    info(pid).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
}

pub fn parent(pid: u32) -> Option<u32> {
    info(pid).ok().map(|info| info.pbi_ppid).filter(|&parent| parent != 0)
}

/// There is only one.
pub fn pid_namespace() -> Option<u64> {
    Some(0)
}

pub fn arguments(pid: u32) -> Vec<String> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.cast_signed()];
    let mut buffer = vec![0u8; 1 << 20];
    let mut length = buffer.len();
    // SAFETY: both buffers have the lengths that are passed.
    let status = unsafe {
        let out = buffer.as_mut_ptr().cast();
        libc::sysctl(name.as_mut_ptr(), 3, out, &mut length, ptr::null_mut(), 0)
    };
    // The count of arguments, the program's path, padding, the arguments, then the environment.
    let Some((count, rest)) = buffer[..length].split_first_chunk().filter(|_| status == 0) else {
        return Vec::new();
    };
    let words = rest.split(|&byte| byte == 0).filter(|word| !word.is_empty()).skip(1);
    let words = words.take(u32::from_ne_bytes(*count) as usize);
    words.map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

pub fn tune_engine(config: &mut wasmtime::Config) {
    // Mach ports would cost a handler thread in every hook.
    config.macos_use_mach_ports(false);
}
