"""Back ends that run built-in models on SIMD lanes. Tests hold each equal to its plain model."""
