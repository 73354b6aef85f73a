"""The lab's work: batches that go out and come back, their workbooks, and the queue of disagreements."""
