//! Sharing tasks between the calling thread and rayon's pool.

use std::sync::Mutex;

/// About 25 microseconds of scanning: less than this does not repay waking a thread.
const WORK_PER_THREAD: usize = 1 << 20;

/// How many threads to spend on `work`, counted in bytes scanned.
pub(crate) fn threads_for(work: usize) -> usize {
    match work / WORK_PER_THREAD {
        0 | 1 => 1,
        threads => threads.min(rayon::current_num_threads()),
    }
}

/// How many tasks to cut work into. Spare ones even out threads that start late or run slowly.
pub(crate) fn tasks_for(threads: usize) -> usize {
    if threads == 1 { 1 } else { 4 * threads }
}

/// Runs every task. The caller works too, so the others wake while it does, not while it waits.
pub(crate) fn run<Task>(
    threads: usize,
    tasks: impl Iterator<Item = Task> + Send,
    perform: impl Fn(Task) + Sync,
) {
    if threads == 1 {
        return tasks.for_each(perform);
    }
    let tasks = Mutex::new(tasks);
    let next = || {
        tasks
            .lock()
            .expect("handing out a task cannot panic")
            .next()
    };
    let drain = || std::iter::from_fn(next).for_each(&perform);
    rayon::in_place_scope(|scope| {
        for _ in 1..threads {
            scope.spawn(|_| drain());
        }
        drain();
    });
}

/// [`run`], with the tasks' results in order.
pub(crate) fn map<Task, Output: Send>(
    threads: usize,
    tasks: impl Iterator<Item = Task> + Send,
    perform: impl Fn(Task) -> Output + Sync,
) -> Vec<Output> {
    if threads == 1 {
        return tasks.map(perform).collect();
    }
    let outputs = Mutex::new(Vec::new());
    run(threads, tasks.enumerate(), |(number, task)| {
        let output = (number, perform(task));
        outputs.lock().expect("pushing cannot panic").push(output);
    });
    let mut outputs = outputs.into_inner().expect("pushing cannot panic");
    outputs.sort_unstable_by_key(|&(number, _)| number);
    outputs.into_iter().map(|(_, output)| output).collect()
}
