"""Small networks from both of PyTorch's exporters, with ONNX Runtime's answers.

Usage: exported_models.py FOLDER [PATTERN]
"""

import logging
import warnings
from functools import partial

import numpy as np
import onnx
import torch
import torchvision
import transformers as hf
from cases import normal, record, rng, write_all
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer
from torch import nn
from torch.nn import functional
from torchvision import models


class Wrapped(nn.Module):
    def __init__(self, inner, call):
        super().__init__()
        self.inner, self.call = inner, call

    def forward(self, *inputs):
        return self.call(self.inner, *inputs)


# Each network is (module, calls, the axes of each input that vary).
def on_images(module, sizes=((2, 40, 48), (1, 64, 32), (3, 36, 44)), axes=(0, 2, 3)):
    return module, [[normal(batch, 3, height, width)] for batch, height, width in sizes], [axes]


def on_square(module, side):
    return on_images(module, [(batch, side, side) for batch in (2, 1, 3)], (0,))


def causal(mask, queries, past=0):
    """The library makes its own causal mask in a way that the tracing exporter can't follow."""
    keys = torch.arange(past + queries)
    is_seen = (keys <= torch.arange(queries)[:, None] + past) & (mask.index_select(1, keys)[:, None, None] > 0)
    return torch.where(is_seen, 0.0, torch.finfo(torch.float32).min)


def on_tokens(module, is_causal=False):
    def call(batch, length):
        mask = np.ones((batch, length), np.int64)
        mask[0, -2:] = 0
        return [rng.integers(2, 100, (batch, length)), mask]

    wrapped = Wrapped(module, lambda m, ids, mask: m(input_ids=ids, attention_mask=causal(mask, ids.shape[1]) if is_causal else mask)[0])
    return wrapped, [call(2, 9), call(1, 14), call(3, 5), call(2, 23)], [(0, 1), (0, 1)]


def on_sequences(module, call=lambda m, x: m(x)[0]):
    return Wrapped(module, call), [[normal(*shape, 16)] for shape in ((7, 2), (4, 2), (9, 2))], [(0,)]


def first_output(module):
    return Wrapped(module, lambda m, x: m(x)[0])


def decoder_step(module):
    def step(m, ids, mask, *past):
        for x in past if torch.compiler.is_exporting() else ():
            torch._check(x.shape[2] == past[0].shape[2])
        cache = hf.DynamicCache()
        for layer in range(2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        out = m(input_ids=ids, attention_mask=causal(mask, ids.shape[1], past[0].shape[2]), past_key_values=cache, use_cache=True)
        return out.logits, *(x for layer in out.past_key_values.layers for x in (layer.keys, layer.values))

    def call(new, past):
        return [rng.integers(2, 100, (1, new)), np.ones((1, new + past), np.int64), *(normal(1, 2, past, 8) for _ in range(4))]

    return Wrapped(module, step), [call(3, 5), call(4, 0), call(1, 4), call(1, 5), call(2, 0), call(1, 2)], [(1,), (1,), *[(2,)] * 4]


def unet():
    parts = nn.ModuleList([
        nn.Sequential(nn.ReflectionPad2d(1), nn.Conv2d(3, 8, 3), nn.InstanceNorm2d(8, affine=True), nn.PReLU(8)),
        nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(8, 16, 3, padding=2, dilation=2), nn.GroupNorm(4, 16), nn.SiLU()),
        nn.ConvTranspose2d(16, 8, 4, 2, 1),
        nn.Sequential(nn.Conv2d(48, 12, 1), nn.PixelShuffle(2), nn.Mish()),
    ])

    def forward(m, x):
        top = m[0](x)
        low = m[1](top)
        ups = [functional.interpolate(low, scale_factor=2.0, mode=mode) for mode in ("nearest", "bilinear")]
        return m[3](torch.cat([top, m[2](low), *ups], 1))

    return on_images(Wrapped(parts, forward))


def audio():
    layers = nn.Sequential(nn.Conv1d(2, 8, 5, 2, 2), nn.BatchNorm1d(8), nn.GLU(1), nn.MaxPool1d(3, 2, ceil_mode=True),
                           nn.Conv1d(4, 4, 3, groups=4), nn.ELU(), nn.ConvTranspose1d(4, 2, 4, 2))
    return layers, [[normal(2, 2, length)] for length in (50, 77, 64)], [(2,)]


def detector():
    def forward(m, x):
        features = m(x)
        rows = features[0].flatten(1).T
        rows = rows[rows[:, 4] > 0]
        corners = 20 * rows[:, :2].sigmoid()
        boxes = torch.cat([corners, corners + 1 + 8 * rows[:, 2:4].sigmoid()], 1)
        kept = boxes[torchvision.ops.nms(boxes, rows[:, 4], 0.4)]
        canvas = torch.zeros_like(x)
        canvas[:, 1:, ::2] = x[:, :2, ::2].flip(3).cumsum(2)
        return kept, torchvision.ops.roi_align(features, [kept], 2, 0.25, 2), canvas.roll(1, 2)

    return on_images(Wrapped(nn.Conv2d(3, 5, 4, 4), forward), [(1, 40, 48), (1, 64, 32), (1, 36, 44)], (2, 3))


class Looping(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.Linear(16, 16)

    def forward(self, x):
        state = torch.zeros_like(x[0])
        states = []
        for i in range(x.size(0)):
            state = torch.tanh(self.cell(state + x[i]))
            if bool(state.sum() > 0):
                state = -state
            states.append(state)
        return torch.stack(states)


def looping():
    _, calls, axes = on_sequences(None)
    return torch.jit.script(Looping()), calls, axes


def whisper():
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "encoder_attention_heads": 2, "decoder_attention_heads": 2,
             "encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "d_model": 16, "num_mel_bins": 8, "max_source_positions": 10}
    module = hf.WhisperModel(hf.WhisperConfig(vocab_size=100, pad_token_id=0, use_cache=False, **sizes))

    def forward(m, sound, ids):
        return m(sound, decoder_input_ids=ids, decoder_attention_mask=causal(ids, ids.shape[1]))[0]

    return Wrapped(module, forward), [[normal(2, 8, 20), rng.integers(2, 100, (2, n))] for n in (3, 6, 4)], [(), (1,)]


TEXT = {"vocab_size": 100, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
SMALL_RESNET = {"block": models.resnet.Bottleneck, "layers": [1, 1, 1, 1], "groups": 2, "width_per_group": 4, "num_classes": 10}
NETWORKS = {
    "bert": lambda: on_tokens(hf.BertModel(hf.BertConfig(**TEXT))),
    "llama": lambda: decoder_step(hf.LlamaForCausalLM(hf.LlamaConfig(**TEXT, num_key_value_heads=2))),
    "vit": lambda: on_square(first_output(hf.ViTModel(hf.ViTConfig(**TEXT, image_size=32, patch_size=8))), 32),
    "resnet": lambda: on_images(models.ResNet(**SMALL_RESNET)),
    "unet": unet,
    "audio": audio,
    "detector": detector,
    "looping": looping,
    "whisper": whisper,
    "lstm": lambda: on_sequences(nn.LSTM(16, 12, 2, bidirectional=True)),
    "gru": lambda: on_sequences(nn.GRU(16, 12)),
    "mobilenet": lambda: on_images(models.mobilenet_v3_small(width_mult=0.25, num_classes=10)),
    "squeezenet": lambda: on_images(models.squeezenet1_1(num_classes=10)),
    "shufflenet": lambda: on_images(models.ShuffleNetV2([1, 2, 1], [8, 16, 32, 64, 64], 10)),
    "convnext": lambda: on_square(first_output(hf.ConvNextModel(
        hf.ConvNextConfig(num_stages=2, hidden_sizes=[8, 16], depths=[1, 1], layer_scale_init_value=1.0))), 32),
    "swin": lambda: on_square(torchvision.models.SwinTransformer([4, 4], 8, [2], [2], [4, 4], num_classes=10), 32),
    "segformer": lambda: on_images(first_output(hf.SegformerForSemanticSegmentation(hf.SegformerConfig(
        num_encoder_blocks=2, depths=[1, 1], sr_ratios=[2, 1], hidden_sizes=[8, 16], patch_sizes=[7, 3], strides=[4, 2],
        num_attention_heads=[1, 2], mlp_ratios=[2, 2], decoder_hidden_size=16)))),
    "gpt2": lambda: on_tokens(hf.GPT2Model(
        hf.GPT2Config(vocab_size=100, n_embd=32, n_layer=2, n_head=4, use_cache=False)), is_causal=True),
    "t5": lambda: on_tokens(hf.T5EncoderModel(hf.T5Config(vocab_size=100, d_model=32, d_kv=8, d_ff=64, num_layers=1, num_heads=4))),
    "deberta": lambda: on_tokens(hf.DebertaV2Model(hf.DebertaV2Config(
        **TEXT, relative_attention=True, pos_att_type=["p2c", "c2p"], position_buckets=8))),
}

# The dynamo exporter takes no script, fails on two of these, and would unroll the recurrent ones.
ONLY_TRACED = ("looping", "audio", "detector", "gru", "lstm")


def export(name, folder, dynamo=False, opset=None, **more):
    torch.manual_seed(0)
    module, calls, axes = NETWORKS[name]()
    # A fresh bias or norm does nothing, and with fresh statistics a deep network's output fades.
    for parameter in module.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    for layer in module.modules():
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.momentum = 1.0
    example = tuple(torch.from_numpy(x) for x in calls[0])
    module(*example)
    names = [f"input{i}" for i in range(len(example))]
    if dynamo:
        shapes = tuple(dict.fromkeys(varying, torch.export.Dim.AUTO) for varying in axes)
        # The exporter's optimizer gives one name to the biases of two convolutions of one tensor.
        options = {"dynamic_shapes": (shapes,) if isinstance(module, Wrapped) else shapes, "optimize": name != "resnet"}
    else:
        options = {"dynamic_axes": {name: list(varying) for name, varying in zip(names, axes)}}
    torch.onnx.export(module.eval(), example, folder / "model.onnx", input_names=names, dynamo=dynamo,
                      opset_version=opset, verbose=False, **options, **more)
    return calls


def exported(name, folder, **options):
    record(folder, export(name, folder, **options))


def changed(name, change, tolerance, folder):
    calls = export(name, folder, opset=17)
    change(folder / "model.onnx", calls)
    record(folder, calls, tolerance)


def dynamic_int8(path, _calls):
    quantization.quantize_dynamic(path, path, op_types_to_quantize=["MatMul", "Gather"])


def static_int8(form, path, calls):
    class Samples(quantization.CalibrationDataReader):
        left = iter([{"input0": calls[0][0]}])

        def get_next(self):
            return next(self.left, None)

    quantization.quantize_static(path, path, Samples(), quant_format=form, per_channel=True, reduce_range=True,
                                 activation_type=quantization.QuantType.QUInt8, op_types_to_quantize=["Conv", "Add", "GlobalAveragePool"])


def four_bits(path, _calls):
    quantizer = MatMulNBitsQuantizer(onnx.load(path), block_size=16)
    quantizer.process()
    onnx.save(quantizer.model.model, path)


def halved(path, _calls):
    onnx.save(float16.convert_float_to_float16(onnx.load(path), keep_io_types=True), path)


def fused(path, _calls):
    optimizer.optimize_model(str(path), "bert", 4, 32, opt_level=0).save_model_to_file(str(path))


warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
torch.set_num_threads(1)
# Where a number is rounded to few bits, a difference in its last float bit may move it by a step.
write_all({
    **{f"{name}_traced": partial(exported, name) for name in NETWORKS},
    "bert_int8": partial(changed, "bert", dynamic_int8, 1e-2),
    "bert_fused": partial(changed, "bert", fused, 1e-4),
    "vit_float16": partial(changed, "vit", halved, 1e-2),
    "llama_4bit": partial(changed, "llama", four_bits, 1e-4),
    "squeezenet_qdq": partial(changed, "squeezenet", partial(static_int8, quantization.QuantFormat.QDQ), 3e-2),
    "resnet_qlinear": partial(changed, "resnet", partial(static_int8, quantization.QuantFormat.QOperator), 3e-2),
    "unet_functions": partial(exported, "unet", opset=17, export_modules_as_functions=True),
    "resnet_opset9": partial(exported, "resnet", opset=9),
    **{f"{name}_dynamo": partial(exported, name, dynamo=True) for name in NETWORKS if name not in ONLY_TRACED},
    "llama_opset23": partial(exported, "llama", dynamo=True, opset=23),
})
