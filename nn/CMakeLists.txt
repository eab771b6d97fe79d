headlight_library(nn OPTIMIZE -O2 USES autograd)
