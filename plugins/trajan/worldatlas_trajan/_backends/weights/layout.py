"""The name and shape of every tensor that the networks read, as the checkpoints spell them."""

from typing import TypeAlias

Layout: TypeAlias = dict[str, tuple[int, ...]]

RESNET_WIDTHS = (64, 128, 256, 256)
EXTRA_CONV_ROUNDS = 5
MIXER_BLOCKS = 12


def repeated(name: str, index: int) -> str:
    """Haiku's name for the module with this index among those called `name`."""
    return f"{name}_{index}" if index else name


def tracker_layout() -> Layout:
    """BootsTAPIR's tensors, as `module/path:parameter`."""
    layout: Layout = {}

    def add(module: str, **shapes: tuple[int, ...]) -> None:
        layout.update({f"tapir/~/{module}:{name}": shape for name, shape in shapes.items()})

    def add_with_bias(module: str, *shape: int) -> None:
        add(module, w=shape, b=shape[-1:])

    add("resnet/~/initial_conv", w=(7, 7, 3, 64))
    given = 64
    for group, width in enumerate(RESNET_WIDTHS):
        add(f"resnet/~/block_group_{group}/~/block_0/~/shortcut_conv", w=(1, 1, given, width))
        for block in range(2):
            prefix = f"resnet/~/block_group_{group}/~/block_{block}/~"
            for half in range(2):
                add(f"{prefix}/instancenorm_{half}", scale=(given,), offset=(given,))
                add(f"{prefix}/conv_{half}", w=(3, 3, given, width))
                given = width
    for index in range(EXTRA_CONV_ROUNDS):
        add(repeated("extra_convs/layer_norm", index), scale=(256,), offset=(256,))
        add_with_bias(repeated("extra_convs/conv2_d", 2 * index), 3, 3, 256, 1024)
        add_with_bias(repeated("extra_convs/conv2_d", 2 * index + 1), 3, 3, 1024, 256)

    add_with_bias("cost_volume_regression_1", 3, 3, 1, 16)
    add_with_bias("cost_volume_regression_2", 3, 3, 16, 1)
    add_with_bias("cost_volume_occlusion_1", 3, 3, 16, 32)
    add_with_bias("cost_volume_occlusion_2", 32, 16)
    add_with_bias("occlusion_out", 16, 2)

    add_with_bias("pips_mlp_mixer/linear", 535, 512)
    for index in range(MIXER_BLOCKS):
        prefix = repeated("pips_mlp_mixer/block", index)
        for half in range(2):
            add(repeated(f"{prefix}/layer_norm", half), scale=(512,))
            add_with_bias(repeated(f"{prefix}/mlp1_up", half), 3, 1, 2048)
        add_with_bias(f"{prefix}/mlp2_up", 512, 2048)
        add_with_bias(f"{prefix}/mlp2_down", 2048, 512)
    add("pips_mlp_mixer/layer_norm", scale=(512,))
    add_with_bias("pips_mlp_mixer/linear_1", 512, 388)
    return layout


def autoencoder_layout() -> Layout:
    """The track autoencoder's tensors, as `module/path/parameter`."""
    return {
        **_dense("track_token_projection", 192, 256),
        **_transformer("input_track_transformer", layers=2, width=256, hidden=1024),
        "initializer/state_init": (128, 512),
        **_transformer("tracks_to_latents", layers=6, width=512, hidden=2048, context=256),
        **_dense("compressor", 512, 64),
        **_dense("decompressor", 64, 896),
        **_transformer("decompress_attn", layers=3, width=896, hidden=2048),
        **_dense("query_encoder", 8256, 1024),
        **_transformer("track_readout_attn", layers=4, width=1024, hidden=1024),
        **_dense("track_predictor", 1024, 600),
    }


def _dense(module: str, *shape: int) -> Layout:
    return {f"{module}/kernel": shape, f"{module}/bias": shape[-1:]}


def _attention(module: str, width: int, context: int) -> Layout:
    return {
        f"{module}/dense_query/kernel": (width, 8, 64),
        f"{module}/dense_key/kernel": (context, 8, 64),
        f"{module}/dense_value/kernel": (context, 8, 64),
        f"{module}/norm_query/scale": (64,),
        f"{module}/norm_key/scale": (64,),
        **_dense(f"{module}/dense_out", 8, 64, width),
    }


def _transformer(module: str, *, layers: int, width: int, hidden: int, context: int = 0) -> Layout:
    layout: Layout = {f"{module}/norm_encoder/scale": (width,)}
    for index in range(layers):
        layer = f"{module}/layer_{index}"
        layout |= {f"{layer}/norm_q/scale": (width,), f"{layer}/norm_attn/scale": (width,)}
        layout |= _attention(f"{layer}/self_att", width, width)
        if context:
            layout |= _attention(f"{layer}/cross_att", width, context)
        layout |= _dense(f"{layer}/MLP_in", width, hidden)
        layout |= _dense(f"{layer}/MLP_out", hidden, width)
    return layout
