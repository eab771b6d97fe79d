headlight_library(optim OPTIMIZE -O2 USES autograd)
