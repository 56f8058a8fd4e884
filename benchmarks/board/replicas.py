"""One reader against two, where each may have only so many calls in flight."""

from benchmarks.board.fleet import answers_of, fleet

_CALLS_EACH, _CALL_SECONDS = 8, 0.2


def main() -> None:
    seconds = {}
    with fleet() as bench:
        bench.serve_model(_CALL_SECONDS)
        bench.environment |= {"PARSEFLEET_READER_CONCURRENCY": str(_CALLS_EACH)}
        dataset = bench.dataset(0.25)
        for name in ("gateway", "judge", "scorer"):
            bench.serve(name)
        for replicas in (1, 2):
            bench.serve("reader", replicas)
            cost, report = bench.run(f"with-{replicas}", "--dataset", dataset, "--arms", "oracle,blind", "--asks", 6)
            seconds[replicas] = cost.seconds
            print(f"{answers_of(report):,} answers from {replicas} x {_CALLS_EACH} calls at once: {cost.seconds:.1f} s")
    print(f"Two readers are {seconds[1] / seconds[2]:.2f} times as fast as one")


if __name__ == "__main__":
    main()
