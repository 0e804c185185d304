"""Runs exported policies as a robot would: with onnxruntime and NumPy, and nothing of habitus.

It reads pickled (path, feeds) pairs, where feeds are the inputs of consecutive steps, and answers
each with every step's outputs. It carries the state from one step to the next itself.
"""

import pickle
import sys

sys.modules.update(dict.fromkeys(["habitus", "numba", "gymnasium", "onnx"]))

import numpy as np  # noqa: E402
import onnxruntime  # noqa: E402


def run(path, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    sizes = [each.shape[1] for each in session.get_inputs() if each.name == "state"]
    has_memory = len(session.get_outputs()) == 2
    carried, answers = {}, []
    for feed in feeds:
        if has_memory and not carried:
            carried["state"] = np.zeros((len(next(iter(feed.values()))), *sizes))
        answers.append(session.run(["action", "next_state"][: 1 + has_memory], feed | carried))
        if has_memory:
            carried["state"] = answers[-1][1]
    return answers


while sys.stdin.buffer.peek():
    pickle.dump(run(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    sys.stdout.flush()
