//! The main job, in memory, on simulated games.

use std::hint::black_box;
use std::path::Path;

use behaviorc_lexer::{Log, Options};
use behaviorc_pack::{Disk, Pack};
use behaviorc_recognizer::{Engine, Recognizer};
use criterion::{Criterion, Throughput};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let text: String = (1..=20).map(|number| behaviorc_simulator::play(1, number).to_log()).collect();
    let read = || Log::read("games.log", black_box(text.as_bytes()), &Options::default());
    let sessions = read().sessions;
    let restaurant = Path::new(env!("CARGO_MANIFEST_DIR")).join("../grammars/restaurant");
    let pack = Pack::load(&Disk, &restaurant, &mut Vec::new()).expect("the restaurant pack loads");

    let mut group = criterion.benchmark_group("restaurant");
    group.throughput(Throughput::Elements(sessions.iter().map(|session| session.events.len() as u64).sum()));
    group.bench_function("lexer", |bencher| bencher.iter(read));
    for (name, engine) in [("search", Engine::Search), ("run", Engine::Run)] {
        let model = pack.clone().with_engine(engine).model;
        let compile = || {
            sessions
                .iter()
                .map(|session| Recognizer::new(model.clone(), Vec::new()).read(&session.events))
                .collect::<Vec<_>>()
        };
        group.bench_function(name, |bencher| bencher.iter(compile));
    }
    group.finish();
    criterion.final_summary();
}
