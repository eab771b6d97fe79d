headlight_library(nn USES autograd)
