"""Record what PyTorch's convolutions give, in torch_outputs.json.

PyTorch is not a dependency. Run this in an environment of its own that has `torch`.
The inputs are small whole numbers, so the outputs are exact.
"""

import json
from pathlib import Path

import torch

# Images [N, in, H, W], output channels, kernel (h, w), stride, padding.
SETTINGS = [
    ((2, 2, 4, 5), 3, (2, 3), (1, 1), (0, 0)),
    ((1, 3, 6, 4), 2, (3, 2), (2, 1), (1, 0)),
    ((1, 2, 4, 6), 2, (3, 4), (2, 3), (1, 2)),
    ((1, 1, 4, 3), 2, (1, 2), (3, 2), (0, 1)),
]


def main():
    torch.manual_seed(0)
    records = []
    for shape, out, size, stride, padding in SETTINGS:
        for name, channels in (("conv2d", (out, shape[1])), ("conv_transpose2d", (shape[1], out))):
            images, kernel = (torch.randint(-4, 5, s).float() for s in (shape, channels + size))
            function = getattr(torch.nn.functional, name)
            output = function(images, kernel, stride=stride, padding=padding)
            arrays = {"images": images, "kernel": kernel, "output": output}
            record = {"function": name, "stride": stride, "padding": padding}
            records.append(record | {key: a.round().int().tolist() for key, a in arrays.items()})
    lines = ",\n".join(json.dumps(record, separators=(",", ":")) for record in records)
    text = f'{{"torch": "{torch.__version__}", "records": [\n{lines}\n]}}\n'
    Path(__file__).with_name("torch_outputs.json").write_text(text)


if __name__ == "__main__":
    main()
