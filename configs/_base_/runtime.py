custom_imports = dict(imports=["mottrack_plugin"])
default_scope = "mmdet"
runner_type = "mmdet.TrackingRunner"

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(
        type="SafeCheckpointHook", interval=1, max_keep_ckpts=3, save_best="HOTA", rule="greater"
    ),
    visualization=dict(type="TrackVisualizationHook", draw=False),
)
vis_backends = [dict(type="LocalVisBackend")]
visualizer = dict(type="TrackingVisualizer", vis_backends=vis_backends, name="visualizer")
custom_hooks = [dict(type="IdentityCountHook")]
log_processor = dict(window_size=50, by_epoch=True, mean_pattern=r".*(loss|term|time|grad_norm).*")
env_cfg = dict(
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    # In validation, processes with short videos wait up to so many seconds for the one with the longest.
    dist_cfg=dict(backend="nccl", timeout=6 * 60 * 60),
)
randomness = dict(seed=0)
load_from = None
resume = False
