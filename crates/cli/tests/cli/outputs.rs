//! Files are replaced whole or not at all.

use std::process::Stdio;

use crate::{Scratch, command};

fn files_in(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = scratch.path(folder).read_dir().expect("the folder is there").flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

#[test]
fn a_command_that_is_killed_leaves_no_file() {
    use std::io::Read;
    let scratch = Scratch::new();
    // Its output is open by the first of these errors, and it waits once they have filled the pipe.
    scratch.write("a.bhv", "t : lift() ;").write("a.log", "ann\n".repeat(50_000)).write("out.txt", "earlier");
    let mut running =
        command(&scratch.path(""), "compile -g a.bhv a.log -o out.txt").stderr(Stdio::piped()).spawn().unwrap();
    running.stderr.as_mut().unwrap().read_exact(&mut [0; 8]).unwrap();
    running.kill().and_then(|()| running.wait()).unwrap();
    assert_eq!(files_in(&scratch, ""), ["a.bhv", "a.log", "out.txt"]);
    assert_eq!(scratch.read("out.txt"), "earlier");
}

#[test]
fn learn_replaces_all_of_a_packs_files_or_none() {
    let scratch = Scratch::new();
    let log = |task: &str| {
        format!("ann lift @ {task}#1\nann drop @ {task}#1\nann say \"hi\" act=greet\nann say \"bye\" act=part\n")
    };
    scratch.write("a.log", log("carry")).write("b.log", log("haul")).run("learn a.log -o p").ok();
    let before = ["p/learned.bhv", "p/weights.bin"].map(|file| scratch.bytes(file));
    // The last file cannot take the place of a folder.
    std::fs::remove_file(scratch.path("p/acts.bin")).unwrap();
    assert!(scratch.write("p/acts.bin/x", "").run("learn b.log -o p").refused().contains("acts.bin"));
    assert_eq!(["p/learned.bhv", "p/weights.bin"].map(|file| scratch.bytes(file)), before);
    assert_eq!(files_in(&scratch, "p"), ["acts.bin", "learned.bhv", "weights.bin"]);
}
