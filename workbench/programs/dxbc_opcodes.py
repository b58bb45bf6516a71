"""The numbers of shader models 4 and 5, with the names that Microsoft's disassembler gives them.

The source is `d3d11TokenizedProgramFormat.hpp` in the Windows Driver Kit.
"""

import re

# In the order of their numbers; a dash is reserved.
_NAMES = """
add and break breakc call callc case continue continuec cut default deriv_rtx deriv_rty discard div dp2 dp3 dp4 else
emit emit_then_cut endif endloop endswitch eq exp frc ftoi ftou ge iadd if ieq ige ilt imad imax imin imul ine ineg ishl
ishr itof label ld ldms log loop lt mad min max customdata mov movc mul ne nop not or resinfo ret retc round_ne round_ni
round_pi round_z rsq sample sample_c sample_c_lz sample_l sample_d sample_b sqrt switch sincos udiv ult uge umul umad
umax umin ushr utof xor dcl_resource dcl_constantbuffer dcl_sampler dcl_indexrange dcl_outputtopology dcl_inputprimitive
dcl_maxout dcl_input dcl_input_sgv dcl_input_siv dcl_input_ps dcl_input_ps_sgv dcl_input_ps_siv dcl_output
dcl_output_sgv dcl_output_siv dcl_temps dcl_indexableTemp dcl_globalFlags - lod gather4 samplepos sampleinfo - hs_decls
hs_control_point_phase hs_fork_phase hs_join_phase emit_stream cut_stream emit_then_cut_stream fcall bufinfo
deriv_rtx_coarse deriv_rtx_fine deriv_rty_coarse deriv_rty_fine gather4_c gather4_po gather4_po_c rcp f32tof16 f16tof32
uaddc usubb countbits firstbit_hi firstbit_lo firstbit_shi ubfe ibfe bfi bfrev swapc dcl_stream dcl_function_body
dcl_function_table dcl_interface dcl_input_control_point_count dcl_output_control_point_count dcl_tessellator_domain
dcl_tessellator_partitioning dcl_tessellator_output_primitive dcl_hs_max_tessfactor dcl_hs_fork_phase_instance_count
dcl_hs_join_phase_instance_count dcl_thread_group dcl_uav_typed dcl_uav_raw dcl_uav_structured dcl_tgsm_raw
dcl_tgsm_structured dcl_resource_raw dcl_resource_structured ld_uav_typed store_uav_typed ld_raw store_raw ld_structured
store_structured atomic_and atomic_or atomic_xor atomic_cmp_store atomic_iadd atomic_imax atomic_imin atomic_umax
atomic_umin imm_atomic_alloc imm_atomic_consume imm_atomic_iadd imm_atomic_and imm_atomic_or imm_atomic_xor
imm_atomic_exch imm_atomic_cmp_exch imm_atomic_imax imm_atomic_imin imm_atomic_umax imm_atomic_umin sync dadd dmax dmin
dmul deq dge dlt dne dmov dmovc dtof ftod eval_snapped eval_sample_index eval_centroid dcl_gsinstances abort debug_break
- ddiv dfma drcp msad dtoi dtou itod utod - gather4_s gather4_c_s gather4_po_s gather4_po_c_s ld_s ldms_s ld_uav_typed_s
ld_raw_s ld_structured_s sample_l_s sample_c_lz_s sample_cl_s sample_b_cl_s sample_d_cl_s sample_c_cl_s
check_access_fully_mapped
"""
OPCODES = {number: name for number, name in enumerate(_NAMES.split()) if name != "-"}

# The operands of each instruction that has a meaning in the scalar form.
#   D is a destination, R a resource and S a sampler. U is a resource that is written, with a mask as a destination has.
#   A source starts with its type: f float, i signed, u unsigned, b any bits. Alone, that reads the lanes that are
#   written. A digit reads so many lanes, c the resource's coordinates, and g as many as its gradient has.
_OPERANDS = {
    "": "break continue default else endif endloop endswitch loop nop ret sync",
    "b1": "breakc continuec discard if retc switch case",
    "R": "call label",
    "b1 R": "callc",
    "D f": "deriv_rtx deriv_rty deriv_rtx_coarse deriv_rtx_fine deriv_rty_coarse deriv_rty_fine exp frc ftoi ftou log "
    "round_ne round_ni round_pi round_z rsq sqrt rcp f32tof16",
    "D f f": "add div eq ge lt min max mul ne",
    "D f f f": "mad",
    "D f2 f2": "dp2",
    "D f3 f3": "dp3",
    "D f4 f4": "dp4",
    "D D f": "sincos",
    "D b": "mov",
    "D b b b": "movc",
    "D D b b b": "swapc",
    "D i": "ineg itof firstbit_shi",
    "D u": "not utof f16tof32 countbits firstbit_hi firstbit_lo bfrev",
    "D i i": "iadd ieq ige ilt imax imin ine ishl ishr",
    "D u u": "and or xor ult uge umax umin ushr",
    "D i i i": "imad ibfe",
    "D u u u": "umad ubfe",
    "D u u u u": "bfi",
    "D D i i": "imul",
    "D D u u": "udiv umul uaddc usubb",
    "D fc R S": "sample gather4",
    "D fg R S": "lod",
    "D fc R S f1": "sample_l sample_b sample_c sample_c_lz gather4_c",
    "D fc R S fg fg": "sample_d",
    "D fc i2 R S": "gather4_po",
    "D fc i2 R S f1": "gather4_po_c",
    "D ic R": "ld ld_uav_typed ld_raw",
    "D ic R i1": "ldms",
    "D i1 i1 R": "ld_structured",
    "D i1 R": "resinfo",
    "D R": "bufinfo sampleinfo imm_atomic_alloc imm_atomic_consume",
    "U ic b": "store_uav_typed store_raw",
    "U i1 i1 b": "store_structured",
    "R ic i1": "atomic_and atomic_or atomic_xor atomic_iadd atomic_imax atomic_imin atomic_umax atomic_umin",
    "R ic i1 i1": "atomic_cmp_store",
    "D R ic i1": "imm_atomic_iadd imm_atomic_and imm_atomic_or imm_atomic_xor imm_atomic_exch imm_atomic_imax "
    "imm_atomic_imin imm_atomic_umax imm_atomic_umin",
    "D R ic i1 i1": "imm_atomic_cmp_exch",
}
OPERANDS = {name: tuple(roles.split()) for roles, names in _OPERANDS.items() for name in names.split()}

# These declarations start with an operand. Any other has plain numbers only.
DECLARING = re.compile(r"dcl_(constantbuffer|sampler|stream|indexrange|(in|out)put(_ps)?(_s.v)?|(uav|tgsm|resource).*)")

_REGISTERS = """
r v o x l d s t cb icb label vPrim oDepth null rasterizer oMask m fb ft fp fi fo vOutputControlPointID
vForkInstanceID vJoinInstanceID vicp vocp vpc vDomain this u g vThreadID vThreadGroupID vThreadIDInGroup vCoverage
vThreadIDInGroupFlattened vGSInstanceID oDepthGE oDepthLE vCycleCounter oStencilRef vInnerCoverage
"""
REGISTERS = dict(enumerate(_REGISTERS.split()))
SYSTEM_INPUTS = {
    "vPrim": "SV_PRIMITIVEID",
    "vThreadID": "SV_DISPATCHTHREADID",
    "vThreadGroupID": "SV_GROUPID",
    "vThreadIDInGroup": "SV_GROUPTHREADID",
    "vThreadIDInGroupFlattened": "SV_GROUPINDEX",
    "vCoverage": "SV_COVERAGE",
    "vInnerCoverage": "SV_INNERCOVERAGE",
}
SYSTEM_OUTPUTS = {
    "oDepth": ("SV_DEPTH", "float"),
    "oDepthGE": ("SV_DEPTHGREATEREQUAL", "float"),
    "oDepthLE": ("SV_DEPTHLESSEQUAL", "float"),
    "oMask": ("SV_COVERAGE", "uint"),
    "oStencilRef": ("SV_STENCILREF", "uint"),
}
STAGES = ("pixel", "vertex", "geometry", "hull", "domain", "compute")

# A resource's dimension: its kind in the scalar form, and Microsoft's name.
DIMENSIONS = {
    1: ("buffer", "buffer"),
    2: ("1d", "texture1d"),
    3: ("2d", "texture2d"),
    4: ("2d-ms", "texture2dms"),
    5: ("3d", "texture3d"),
    6: ("cube", "texturecube"),
    7: ("1d-array", "texture1darray"),
    8: ("2d-array", "texture2darray"),
    9: ("2d-ms-array", "texture2dmsarray"),
    10: ("cube-array", "texturecubearray"),
    11: ("raw", "raw_buffer"),
    12: ("structured", "structured_buffer"),
}
