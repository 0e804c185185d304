import numpy as np
import onnxruntime

from tests.tasks import Lock


def test_export_writes_the_trained_policy(habitus):
    task = "tests.tasks:Lock"
    habitus(f"train {task} --agent flat --steps 3000 --episodes 1 --out run")
    assert f"--env {task}" in habitus("export run")
    assert habitus(f"export run --env {task}").strip().endswith("policy.onnx")
    session = onnxruntime.InferenceSession("run/policy.onnx")
    assert tuple(session.run(None, {"observation": np.arange(6)})[0]) == Lock.code

    habitus(f"export run --env {task} --out robot/lock.onnx --action-mask")
    inputs = onnxruntime.InferenceSession("robot/lock.onnx").get_inputs()
    assert [each.name for each in inputs] == ["observation", "action_mask"]
    assert habitus(f"export run --env {task} --seed 7").startswith("Error")
