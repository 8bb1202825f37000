cudaMalloc,0x00007f0000000000,4096
MemcpyHtoD,0x00007f0000000000,128
kernel-1.traceg
kernel-2.traceg
