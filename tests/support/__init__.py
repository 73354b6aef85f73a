"""What the tests share with the benchmarks: a server and a browser, studies, and simulated labs."""
