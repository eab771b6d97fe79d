headlight_library(optim USES autograd)
