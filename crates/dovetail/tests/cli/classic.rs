//! The classic algorithms' flags, `generate` and `study`.

use crate::Folder;

const N2A: &str = "pack workloads.csv --capacity cpu=100,memory=100,disk=100 --algorithm n2a";

#[test]
fn explain_shows_the_papers_group_and_label() {
    let folder = Folder::new();
    folder.write("workloads.csv", "name,cpu,memory,disk\nr1,5,2,3\nr2,2,3,6\nr3,3,5,1\nr4,4,3,2\n");
    let run = folder.run(&format!("{N2A} --explain")).exits(0);
    let rows: Vec<String> =
        run.out.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(rows.contains(&"r1 + r3 + r2 10 cores 10 10 0.0000 0.00".into()), "{}", run.out);
    assert!(rows.contains(&"r4 4 cores 3 2 1 Cd".into()), "{}", run.out);
    let run = folder.run(&format!("{N2A} --explain --delta 0 --format json")).exits(0);
    assert_eq!(run.tells("Multiple-element table: none").json()["cost"], 1);
}

#[test]
fn bad_settings_name_the_fix() {
    let folder = Folder::new();
    let pack = "pack workloads.csv --catalog catalog.csv";
    folder.run(&format!("{pack} --explain")).exits(2).tells("add --algorithm n2a");
    folder.run(&format!("{pack} --delta 1.5")).exits(2).tells("from 0 to 1");
    folder.run(&format!("{pack} --weights cpu")).exits(2).tells("such as cpu=2");
    folder.run(&format!("{pack} --weights gpu=2")).exits(2).tells("choose from cpu, memory");
    folder.run("generate --max 101").exits(2).tells("is 101; choose from 1 to 100");
    folder.run("generate -n 1 --distribution planted").exits(2).tells("ask for more workloads");
}

#[test]
fn generated_workloads_pack_to_their_planted_optimum_in_either_format() {
    let folder = Folder::new();
    let generate = "generate -n 48 --distribution planted --seed 4";
    folder.run(&format!("{generate} -o a.vbp")).exits(0).tells("the optimum is 12 servers");
    assert_eq!(folder.run("pack a.vbp --effort 5000 --format json").exits(0).json()["cost"], 12);
    let table = folder.run(generate).exits(0).tells("--capacity cpu=100,memory=100,disk=100");
    let pack = "pack - --capacity cpu=100,memory=100,disk=100 --effort 5000 --format json";
    assert_eq!(folder.pipe(&table.out, pack).exits(0).json()["cost"], 12);
}

#[test]
fn the_study_writes_a_row_for_every_run_and_its_charts() {
    let folder = Folder::new();
    folder.run("study n2a --requests 500 --time 10ms -o out").exits(0).prints("n2a, δ = 0.6");
    let runs = folder.read("out/runs.csv");
    assert_eq!(runs.lines().count(), 1 + 10 * 12);
    for row in runs.lines().skip(1) {
        let cell = |index: usize| row.split(',').nth(index).unwrap().parse::<f64>().unwrap();
        assert!(
            (cell(3) * 0.12 - cell(5)).abs() < 1e-9 && (50.0..=100.0).contains(&cell(4)),
            "{row}"
        );
    }
    assert!(folder.read("out/rivals-rent.svg").contains("madirs"));
}

#[test]
fn the_genetic_study_writes_a_row_for_every_generation_and_its_charts() {
    let folder = Folder::new();
    folder.run("study ega --seeds 3 --generations 4").exits(0).prints("30:20:20:20:10");
    assert_eq!(folder.read("study-ega/generations.csv").lines().count(), 1 + 3 * 4 * 5);
    assert!(folder.read("study-ega/fitness-5-nodes.svg").contains("random, population 40"));
    folder.run("study ega --seeds 0").exits(2).tells("the number of seeds is 0");
}
