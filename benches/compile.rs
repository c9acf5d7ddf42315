//! The lexer, both engines, the classifier and retrieval, in memory, on simulated games.

use std::hint::black_box;
use std::io::Cursor;
use std::sync::Arc;

use behaviorc_lexer::{Log, Options};
use behaviorc_library::{Advisor, Builder, Follower, Library};
use behaviorc_pack::{Disk, Pack};
use behaviorc_recognizer::{Engine, Recognizer};
use criterion::{Criterion, Throughput};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let text: String = (1..=20).map(|number| behaviorc_simulator::play(1, number).to_log()).collect();
    let read = || Log::read("games.log", black_box(text.as_bytes()), &Options::default());
    let sessions = read().sessions;
    let restaurant = behaviorc_benches::checkout().join("grammars/restaurant");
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
    let events = || sessions.iter().flat_map(|session| &session.events);
    let classifier = pack.classifier.as_ref().expect("the restaurant pack has a classifier");
    group.throughput(Throughput::Elements(events().filter(|event| event.text().is_some()).count() as u64));
    group.bench_function("classifier", |bencher| {
        bencher.iter(|| events().filter_map(|event| classifier.classify(event, &Default::default())).count())
    });
    let mut follower = Follower::new(Arc::new(advisor(&text)), Vec::new());
    events().take(40).for_each(|event| follower.observe(event.clone()));
    let actor = events().nth(40).and_then(|event| event.actor());
    group.throughput(Throughput::Elements(1));
    group.bench_function("retrieval", |bencher| bencher.iter(|| follower.suggest(actor, 3, &mut |_| true).len()));
    group.finish();
    criterion.final_summary();
}

/// The library of the games in `text`, with no pack, so that retrieval alone is measured.
fn advisor(text: &str) -> Advisor {
    let (log, mut builder) = (Log::read("games.log", text.as_bytes(), &Options::default()), Builder::default());
    log.sessions.iter().for_each(|session| builder.add(&session.name, &log.table, session.rows.iter().copied(), &[]));
    let library = builder.finish(None).and_then(|bytes| Library::open(Cursor::new(bytes)));
    library.and_then(|mut library| Advisor::new(&mut library)).expect("the games make a library")
}
