//! `dovetail block`.

use crate::Folder;

/// The ten nodes of the paper by Akbar and Handoko.
const NODES: &str = "name,capacity,rack\nn1,80,a\nn2,90,a\nn3,100,a\nn4,100,b\nn5,90,b\n\
                     n6,90,b\nn7,50,b\nn8,80,b\nn9,50,a\nn10,70,a\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("nodes.csv", NODES);
    folder
}

#[test]
fn the_table_says_what_the_user_gets() {
    (folder().run("block nodes.csv --shares 50:30:20").exits(0))
        .prints("3 nodes at speed 200, 90.9% efficient")
        .prints("1     n10   IV           70    30%       31.8%  14.3%")
        .prints("9.1% of the block waits for the slowest process, rank 0 on `n3`")
        .prints("over-spec")
        .prints("`45.5:31.8:22.7` would suit this block perfectly")
        .prints("Proved the best");
}

#[test]
fn json_is_unrounded_and_in_the_order_of_the_shares() {
    for (method, is_optimal) in [("exact", true), ("exhaustive", true), ("ega", false)] {
        let line = format!("block nodes.csv --shares 20:50:30 --format json --method {method}");
        let json = folder().run(&line).exits(0).json();
        assert!(json["format"] == 1 && json["objective"] == "balance" && json["method"] == method);
        assert!(json["optimal"] == is_optimal && json["supply"] == 2.2 && json["speed"] == 200.0);
        assert!((json["efficiency"].as_f64().unwrap() - 10.0 / 11.0).abs() < 1e-12);
        assert!((json["deviation"].as_f64().unwrap() - 0.338).abs() < 1e-3);
        for (rank, (name, capacity, share)) in
            [("n7", 50.0, 0.2), ("n3", 100.0, 0.5), ("n10", 70.0, 0.3)].into_iter().enumerate()
        {
            let node = &json["nodes"][rank];
            assert!(node["name"] == name && node["capacity"] == capacity && node["share"] == share);
        }
    }
}

#[test]
fn the_flags_steer_the_choice() {
    let folder = folder();
    for (flags, hosts) in [
        ("--objective ratio", "n1\nn7\nn9\n"),
        ("--same rack", "n3\nn10\nn9\n"),
        ("--require rack=b --require capacity<100", "n5\nn8\nn7\n"),
    ] {
        let run =
            folder.run(&format!("block nodes.csv --shares 50:30:20 --format hostfile {flags}"));
        assert_eq!(run.exits(0).out, hosts, "{flags}");
    }
}

#[test]
fn slurm_nodes_come_through_a_pipe_and_take_measured_speeds() {
    let (folder, conf) = (folder(), "NodeName=n[1-2] CPUs=4\nNodeName=new CPUs=8\n");
    let line = "block - --shares 1 --format hostfile";
    assert_eq!(folder.pipe(conf, line).exits(0).tells("CPU count").out, "new\n");
    let measured = folder.pipe(conf, &format!("{line} --speeds nodes.csv"));
    assert_eq!(measured.exits(0).tells("1 node: `new`").out, "n2\n");
}

#[test]
fn hundreds_of_shares_fit_on_a_screen() {
    let distinct: Vec<_> = (1..=300).map(|share| share.to_string()).collect();
    for (shares, expected) in
        [("300x1".into(), "0-299  n[1-300]"), (distinct.join(":"), "and 260 more ranks")]
    {
        let run = folder().pipe("NodeName=n[1-500]", &format!("block - --shares {shares}"));
        assert!(run.exits(0).prints(expected).out.lines().count() < 60);
    }
}

#[test]
fn no_block_is_exit_1_and_says_what_would_do() {
    let folder = folder();
    (folder.run("block nodes.csv --shares 1:1 --power 500 -o block.json").exits(1))
        .tells("the most power on offer is 200, so ask for a power of at most 210.5");
    (folder.run("block nodes.csv --shares 6x1 --require rack=a --report block.html").exits(1))
        .tells("needs 6 nodes, and 5 of 10 nodes are free to pick (5 filtered out by --require)");
    folder.run("block nodes.csv --shares 6x1 --same rack").exits(1).tells("at most 5 shares");
    assert_eq!(folder.file_count(), 3);
}

#[test]
fn bad_input_is_exit_2() {
    let folder = folder();
    folder.write("many.conf", "NodeName=n[1-500]");
    folder.write("odd.csv", "name,speed\nmy node,1\n");
    for (line, expected) in [
        ("nodes.csv --shares -5:3", "--shares: share 1 is `-5`"),
        ("nodes.csv --shares 1 --power -1", "--power: the power is -1"),
        ("nodes.csv --shares 1 --speed mips", "--speed: nodes.csv has no column `mips`"),
        ("nodes.csv --shares 1 --same row", "choose from `name`, `capacity`, `rack`"),
        ("nodes.csv --shares 1 --generations 5", "add --method ega"),
        ("nodes.csv --shares 1 --method ega --population 0", "the population is 0"),
        ("nodes.csv --shares 1 -o nodes.csv", "also an input"),
        ("- --shares 1 --speeds -", "only once"),
        ("many.conf --shares 9x1 --method exhaustive", "use the exact method"),
        ("odd.csv --shares 1 --format hostfile -o hosts", "odd.csv, line 2, column 1"),
    ] {
        assert_eq!(folder.run(&format!("block {line}")).exits(2).tells(expected).out, "");
    }
    assert_eq!(folder.file_count(), 5);
}

#[test]
fn files_take_their_format_from_the_extension() {
    let folder = folder();
    folder
        .run("block nodes.csv --shares 1 -o block.json --report block.html")
        .exits(0)
        .tells("1 node at");
    assert!(folder.read("block.json").starts_with("{\n  \"format\": 1,"));
    assert!(folder.read("block.html").contains("Which process runs where"));
}

#[cfg(unix)]
#[test]
fn the_slurm_script_hands_slurm_the_hosts_and_the_program() {
    let folder = folder();
    folder.run("block nodes.csv --shares 20:50:30 -o run.sh").exits(0);
    let shell = r#"salloc() { cat "$SLURM_HOSTFILE"; shift 2; echo "$@"; return 7; }
                   set -- solve -v; . ./run.sh"#;
    let mut command = std::process::Command::new("sh");
    let output = command.args(["-c", shell]).current_dir(folder.0.path()).output().unwrap();
    let expected = "n7\nn3\nn10\n--exclusive srun --ntasks=3 --distribution=arbitrary solve -v\n";
    assert_eq!(
        (&*String::from_utf8_lossy(&output.stdout), output.status.code()),
        (expected, Some(7))
    );
}
