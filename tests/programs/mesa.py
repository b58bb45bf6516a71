"""Runs SPIR-V on Mesa's software Vulkan: the second opinion on the executor.

A vertex program's outputs are caught by a geometry program. A pixel program is drawn as one triangle over its image.
"""

import functools
import os
import re
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import vulkan as vk

LOCATIONS, TARGETS = 16, 4
COVER = f"""#version 450
layout(location = 0) in vec4 given[{LOCATIONS}];
layout(location = 0) out vec4 passed[{LOCATIONS}];
void main() {{
    passed = given;
    gl_Position = vec4((gl_VertexIndex & 1) * 4 - 1, (gl_VertexIndex >> 1) * 4 - 1, 0.5, 1);
}}
"""
CATCH = f"""#version 450
layout(points) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in vec4 passed[][{LOCATIONS}];
layout(binding = 63) buffer Caught {{ vec4 caught[][{LOCATIONS + 1}]; }};
void main() {{
    for (int n = 0; n < {LOCATIONS}; n++) caught[gl_PrimitiveIDIn][n] = passed[0][n];
    caught[gl_PrimitiveIDIn][{LOCATIONS}] = gl_in[0].gl_Position;
}}
"""
NAME, TYPE_INT, TYPE_VECTOR, TYPE_IMAGE, TYPE_SAMPLER, TYPE_POINTER, VARIABLE, DECORATE = 5, 21, 23, 25, 26, 32, 59, 71
BUFFER_BLOCK, LOCATION, BINDING, SET = 3, 30, 33, 34
INPUT, OUTPUT, DIMENSION_CUBE, DIMENSION_BUFFER = 1, 3, 3, 5
GENERAL, RGBA32, DEPTH32 = vk.VK_IMAGE_LAYOUT_GENERAL, vk.VK_FORMAT_R32G32B32A32_SFLOAT, vk.VK_FORMAT_D32_SFLOAT
ADDRESSES = ("wrap", "mirror", "clamp", "border")
COMPARISONS = ("never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always")


class Variable(NamedTuple):
    name: str
    storage: int
    opcode: int  # of its type
    type: list
    is_integer: bool
    is_storage: bool
    location: int | None


class Module:
    """A SPIR-V module, with its bindings renumbered from 0 in set 0."""

    def __init__(self, code):
        words = np.frombuffer(code, np.uint32).tolist()
        names, types, decorations, variables, at = {}, {}, defaultdict(dict), [], 5
        while at < len(words):
            opcode, (first, *rest) = words[at] & 0xFFFF, words[at + 1 : at + (words[at] >> 16)] or [0]
            if opcode == NAME:
                names[first] = np.array(rest, np.uint32).tobytes().split(b"\0")[0].decode()
            elif opcode == DECORATE:
                decorations[first][rest[0]] = at + 3
            elif opcode == VARIABLE:
                variables.append((rest[0], *types[first][1]))
            elif TYPE_INT - 1 <= opcode <= TYPE_POINTER:
                types[first] = opcode, rest
            at += words[at] >> 16
        self.bound, self.ports = [], []
        for number, storage, kind in variables:
            (opcode, fields), marks = types[kind], decorations[number]
            scalar = types[fields[0]][0] if opcode in (TYPE_VECTOR, TYPE_IMAGE) else opcode
            is_storage = BUFFER_BLOCK in decorations[kind] or (opcode == TYPE_IMAGE and fields[5] == 2)
            location = words[marks[LOCATION]] if LOCATION in marks else None
            variable = Variable(
                names.get(number, ""), storage, opcode, fields, scalar == TYPE_INT, is_storage, location
            )
            if BINDING in marks:
                words[marks[SET]], words[marks[BINDING]] = 0, len(self.bound)
                self.bound.append(variable)
            elif location is not None:
                self.ports.append(variable)
        self.code = np.array(words, np.uint32).tobytes()


def from_dxbc(data):
    done = subprocess.run(["vkd3d-compiler", "-x", "dxbc-tpf"], input=data, capture_output=True, check=True)
    return Module(done.stdout)


@functools.cache
def from_glsl(source, stage):
    with tempfile.TemporaryDirectory() as folder:
        command = ["glslangValidator", "-V", "--stdin", "-S", stage, "-o", f"{folder}/out.spv"]
        subprocess.run(command, input=source.encode(), capture_output=True, check=True)
        return Path(folder, "out.spv").read_bytes()


@functools.cache
def device():
    os.environ.setdefault("GALLIVM_PERF", "nopt")  # compiling takes far longer than running
    about = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
    instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=about), None)
    adapters = vk.vkEnumeratePhysicalDevices(instance)
    mesa = next(found for found in adapters if "llvmpipe" in vk.vkGetPhysicalDeviceProperties(found).deviceName)
    queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=0, queueCount=1, pQueuePriorities=[1.0])
    later = vk.VkPhysicalDeviceVulkan13Features(dynamicRendering=True, maintenance4=True)
    features = vk.vkGetPhysicalDeviceFeatures(mesa)
    wanted = vk.VkDeviceCreateInfo(pNext=later, pQueueCreateInfos=[queue], pEnabledFeatures=features)
    return vk.vkCreateDevice(mesa, wanted, None)


class Job:
    """One dispatch or draw. `given` holds what is bound, by the variables' names or vkd3d's registers."""

    def __init__(self, module, given):
        self.device, self.module = device(), module
        self.pool = self.create("CommandPool")
        wanted = vk.VkCommandBufferAllocateInfo(commandPool=self.pool, commandBufferCount=1)
        self.commands = vk.vkAllocateCommandBuffers(self.device, wanted)[0]
        vk.vkBeginCommandBuffer(self.commands, vk.VkCommandBufferBeginInfo())
        self.descriptors, self.results, self.read_backs = {}, {}, []
        for binding, variable in enumerate(module.bound):
            name = re.sub(r"^c(b\d+)_\d+$", r"\1", variable.name)
            self.bind(binding, variable, name, np.zeros(1, np.uint32) if name.startswith("counter.") else given[name])

    def create(self, kind, **fields):
        return getattr(vk, f"vkCreate{kind}")(self.device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)

    def memory(self, kind, made):
        size = getattr(vk, f"vkGet{kind}MemoryRequirements")(self.device, made).size
        memory = vk.vkAllocateMemory(self.device, vk.VkMemoryAllocateInfo(allocationSize=size), None)
        getattr(vk, f"vkBind{kind}Memory")(self.device, made, memory, 0)
        return memory

    def buffer(self, array):
        """A buffer for any use, and the array that lies in it."""
        made = self.create("Buffer", size=array.nbytes, usage=0xFF)
        mapped = vk.vkMapMemory(self.device, self.memory("Buffer", made), 0, array.nbytes, 0)
        inside = np.frombuffer(mapped, array.dtype).reshape(array.shape)
        inside[...] = array
        return made, inside

    def image(self, levels, view_type=vk.VK_IMAGE_VIEW_TYPE_2D, usage=vk.VK_IMAGE_USAGE_SAMPLED_BIT):
        """A view, and the array to which its first level is copied at the end. One channel makes a depth image."""
        is_volume, is_depth = view_type == vk.VK_IMAGE_VIEW_TYPE_3D, levels[0].shape[-1] == 1
        shapes = [(1, *level.shape)[-4:-1] for level in levels]
        extents = [vk.VkExtent3D(width, height, outer if is_volume else 1) for outer, height, width in shapes]
        layers, aspect = 1 if is_volume else shapes[0][0], 1 + is_depth
        made = self.create(
            "Image",
            flags=vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT * (view_type == vk.VK_IMAGE_VIEW_TYPE_CUBE),
            imageType=1 + is_volume,
            format=DEPTH32 if is_depth else RGBA32,
            extent=extents[0],
            mipLevels=len(levels),
            arrayLayers=layers,
            samples=1,
            usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        self.memory("Image", made)
        whole = vk.VkImageSubresourceRange(aspect, 0, len(levels), 0, layers)
        self.barrier(vk.VkImageMemoryBarrier(newLayout=GENERAL, image=made, subresourceRange=whole))
        for number in reversed(range(len(levels))):
            staged, inside = self.buffer(levels[number].astype(np.float32))
            part = vk.VkImageSubresourceLayers(aspect, number, 0, layers)
            region = vk.VkBufferImageCopy(imageSubresource=part, imageExtent=extents[number])
            vk.vkCmdCopyBufferToImage(self.commands, staged, made, GENERAL, 1, [region])
        self.read_backs.append((made, GENERAL, staged, 1, [region]))
        view = {"viewType": view_type, "format": DEPTH32 if is_depth else RGBA32, "subresourceRange": whole}
        return self.create("ImageView", image=made, **view), inside

    def bind(self, binding, variable, name, value):
        if variable.opcode == TYPE_SAMPLER:
            minify, magnify, between = (int(mode == "linear") for mode in value.filters)
            made = self.create(
                "Sampler",
                minFilter=minify,
                magFilter=magnify,
                mipmapMode=between,
                **{
                    f"addressMode{axis}": ADDRESSES.index(mode)
                    for axis, mode in zip("UVW", value.addresses, strict=True)
                },
                compareEnable=value.compare is not None,
                compareOp=COMPARISONS.index(value.compare or "never"),
                maxLod=16,
            )
            kind, how = "SAMPLER", {"pImageInfo": [vk.VkDescriptorImageInfo(sampler=made)]}
        elif variable.opcode != TYPE_IMAGE:
            made, self.results[name] = self.buffer(value)
            kind = "STORAGE_BUFFER" if variable.is_storage else "UNIFORM_BUFFER"
            how = {"pBufferInfo": [vk.VkDescriptorBufferInfo(made, 0, value.nbytes)]}
        elif variable.type[1] == DIMENSION_BUFFER:
            made, self.results[name] = self.buffer(value)
            texel = vk.VK_FORMAT_R32_UINT if variable.is_integer else RGBA32
            kind = "STORAGE_TEXEL_BUFFER" if variable.is_storage else "UNIFORM_TEXEL_BUFFER"
            how = {"pTexelBufferView": [self.create("BufferView", buffer=made, format=texel, range=value.nbytes)]}
        else:
            view_type = vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY if variable.type[3] else variable.type[1]
            usage = vk.VK_IMAGE_USAGE_STORAGE_BIT if variable.is_storage else vk.VK_IMAGE_USAGE_SAMPLED_BIT
            view, self.results[name] = self.image(getattr(value, "levels", [value]), view_type, usage)
            kind = "STORAGE_IMAGE" if variable.is_storage else "SAMPLED_IMAGE"
            how = {"pImageInfo": [vk.VkDescriptorImageInfo(imageView=view, imageLayout=GENERAL)]}
        self.descriptors[binding] = getattr(vk, f"VK_DESCRIPTOR_TYPE_{kind}"), how

    def barrier(self, *images):
        everything, access = (
            vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
            vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT,
        )
        memory = [vk.VkMemoryBarrier(srcAccessMask=access, dstAccessMask=access)]
        vk.vkCmdPipelineBarrier(
            self.commands, everything, everything, 0, 1, memory, 0, None, len(images), list(images) or None
        )

    def layout(self, point):
        """Binds the descriptors, and gives the pipeline's layout."""
        kinds = {binding: kind for binding, (kind, _) in self.descriptors.items()}
        listed = [vk.VkDescriptorSetLayoutBinding(n, kind, 1, vk.VK_SHADER_STAGE_ALL) for n, kind in kinds.items()]
        one = self.create("DescriptorSetLayout", pBindings=listed or None)
        sizes = [vk.VkDescriptorPoolSize(kind, 64) for kind in {*kinds.values(), 0}]
        pool = self.create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
        sets = vk.vkAllocateDescriptorSets(
            self.device, vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[one])
        )
        for n, (kind, how) in self.descriptors.items():
            write = vk.VkWriteDescriptorSet(dstSet=sets[0], dstBinding=n, descriptorCount=1, descriptorType=kind, **how)
            vk.vkUpdateDescriptorSets(self.device, 1, [write], 0, None)
        layout = self.create("PipelineLayout", pSetLayouts=[one])
        vk.vkCmdBindDescriptorSets(self.commands, point, layout, 0, 1, sets, 0, None)
        self.barrier()
        return layout

    def stage(self, name, code):
        module = self.create("ShaderModule", codeSize=len(code), pCode=code)
        return vk.VkPipelineShaderStageCreateInfo(
            stage=getattr(vk, f"VK_SHADER_STAGE_{name}_BIT"), module=module, pName="main"
        )

    def finish(self):
        self.barrier()
        for copy in self.read_backs:
            vk.vkCmdCopyImageToBuffer(self.commands, *copy)
        vk.vkEndCommandBuffer(self.commands)
        queue = vk.vkGetDeviceQueue(self.device, 0, 0)
        vk.vkQueueSubmit(queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[self.commands])], None)
        vk.vkQueueWaitIdle(queue)

    def dispatch(self, groups):
        """What is bound afterwards, by name."""
        point, stage = vk.VK_PIPELINE_BIND_POINT_COMPUTE, self.stage("COMPUTE", self.module.code)
        wanted = vk.VkComputePipelineCreateInfo(stage=stage, layout=self.layout(point))
        vk.vkCmdBindPipeline(self.commands, point, vk.vkCreateComputePipelines(self.device, None, 1, [wanted], None)[0])
        vk.vkCmdDispatch(self.commands, *groups)
        self.finish()
        return self.results

    def vertices(self, attributes):
        """(vertices, LOCATIONS, 4) words in; the same out, with the position as one more location."""
        made, caught = self.buffer(np.zeros((len(attributes), LOCATIONS + 1, 4), np.float32))
        self.descriptors[63] = (
            vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            {"pBufferInfo": [vk.VkDescriptorBufferInfo(made, 0, caught.nbytes)]},
        )
        stages = [self.stage("VERTEX", self.module.code), self.stage("GEOMETRY", from_glsl(CATCH, "geom"))]
        self.draw(stages, attributes, vk.VK_PRIMITIVE_TOPOLOGY_POINT_LIST, 1)
        return caught

    def pixels(self, corners, size):
        """The targets and the depth, NaN where not drawn. `corners` lie at (0, 0), (2 size, 0) and (0, 2 size)."""
        stages = [self.stage("VERTEX", from_glsl(COVER, "vert")), self.stage("FRAGMENT", self.module.code)]
        return self.draw(stages, corners, vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, size)

    def draw(self, stages, attributes, topology, size):
        usages = [(4, vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)] * TARGETS + [
            (1, vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)
        ]
        views, images = zip(
            *(self.image([np.full((size, size, n), np.nan)], usage=usage) for n, usage in usages), strict=True
        )
        integers = {port.location for port in self.module.ports if port.is_integer and port.storage == INPUT}
        formats = [vk.VK_FORMAT_R32G32B32A32_UINT if n in integers else RGBA32 for n in range(LOCATIONS)]
        area, point = vk.VkRect2D(extent=vk.VkExtent2D(size, size)), vk.VK_PIPELINE_BIND_POINT_GRAPHICS
        targets = vk.VkPipelineRenderingCreateInfo(
            pColorAttachmentFormats=[RGBA32] * TARGETS, depthAttachmentFormat=DEPTH32
        )
        wanted = vk.VkGraphicsPipelineCreateInfo(
            pNext=targets,
            pStages=stages,
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(
                pVertexBindingDescriptions=[vk.VkVertexInputBindingDescription(0, 16 * LOCATIONS)],
                pVertexAttributeDescriptions=[
                    vk.VkVertexInputAttributeDescription(n, 0, kind, 16 * n) for n, kind in enumerate(formats)
                ],
            ),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(topology=topology),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(
                pViewports=[vk.VkViewport(0, 0, size, size, 0, 1)], pScissors=[area]
            ),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(lineWidth=1),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pDepthStencilState=vk.VkPipelineDepthStencilStateCreateInfo(
                depthTestEnable=True, depthWriteEnable=True, depthCompareOp=vk.VK_COMPARE_OP_ALWAYS
            ),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(
                pAttachments=[vk.VkPipelineColorBlendAttachmentState(colorWriteMask=15)] * TARGETS
            ),
            layout=self.layout(point),
        )
        vk.vkCmdBindPipeline(
            self.commands, point, vk.vkCreateGraphicsPipelines(self.device, None, 1, [wanted], None)[0]
        )
        *colours, depth = (vk.VkRenderingAttachmentInfo(imageView=view, imageLayout=GENERAL) for view in views)
        rendering = vk.VkRenderingInfo(renderArea=area, layerCount=1, pColorAttachments=colours, pDepthAttachment=depth)
        vk.vkCmdBeginRendering(self.commands, rendering)
        vk.vkCmdBindVertexBuffers(self.commands, 0, 1, [self.buffer(attributes)[0]], [0])
        vk.vkCmdDraw(self.commands, len(attributes), 1, 0, 0)
        vk.vkCmdEndRendering(self.commands)
        self.finish()
        return images
