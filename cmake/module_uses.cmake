# The folders of src/, and the others that each may include from. A module can name only those above it, so there is no
# circle.

macro(rhw_module name)
  foreach(used ${ARGN})
    if(NOT used IN_LIST RHW_MODULES)
      message(FATAL_ERROR "The module ${name} uses ${used}, which is not listed before it")
    endif()
  endforeach()
  list(APPEND RHW_MODULES ${name})
  set(RHW_USES_${name} ${ARGN})
endmacro()

rhw_module(base)
rhw_module(format base)
rhw_module(image base format)

# The compiler.
rhw_module(ir base)
rhw_module(bytecode base ir)
rhw_module(hlsl base ir bytecode)

# The renderer, which knows no API and no bytecode.
rhw_module(kernels base format ir)
rhw_module(render base format ir kernels)
rhw_module(window base)
rhw_module(capture base format ir render)
rhw_module(inspect base format ir bytecode kernels render window capture)
rhw_module(present base format kernels render window capture inspect)

# The devices.
rhw_module(d3d9 base format ir bytecode render window capture inspect present)
rhw_module(d3d8 base format bytecode d3d9)
rhw_module(dxgi base format window)
rhw_module(d3d11 base format ir bytecode render window capture inspect present dxgi)

# The helper libraries. They reach a device only through its public interfaces, so they work over any Direct3D.
rhw_module(d3dcompiler base ir bytecode hlsl)
rhw_module(d3d10 base ir bytecode hlsl d3dcompiler) # Its device is in d3d11.
rhw_module(d3dx9 base format image ir bytecode hlsl d3dcompiler)
rhw_module(d3dx8 base d3d8) # The exception: it converts rhw's own interfaces, and calls D3DX 9.
rhw_module(d3dx11 base format image)
rhw_module(d3dx10 base format image d3dx9 d3dx11) # A layer over the other two.
rhw_module(versions)

# The frame debugger. It lowers Direct3D 9's shader variants as the device does.
rhw_module(replay base format ir bytecode hlsl render window capture inspect present d3d9 d3dcompiler)
rhw_module(viewer base replay)

# The command, and what it puts into a program's processes.
rhw_module(preload base)
rhw_module(cli base bytecode hlsl window d3dcompiler capture inspect replay viewer preload)
