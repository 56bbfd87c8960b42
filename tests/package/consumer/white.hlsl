float4 main() : COLOR { return LEVEL; }
