/* Renders the steps on standard input, which scene.py writes, as one frame that RenderDoc captures.
   Usage: render CAPTURE_PREFIX, in the folder that holds the files which the steps name. Prints the capture's path.
   Made for Mesa's software driver: memory type 0 is mappable, and every image stays in the general layout. */
#include <dlfcn.h>
#include <renderdoc_app.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define CHECK(call) do { if (call) { fprintf(stderr, "failed: %s\n", #call); exit(1); } } while (0)
#define IS(type) .sType = VK_STRUCTURE_TYPE_##type
#define GENERAL VK_IMAGE_LAYOUT_GENERAL
enum { MAX_IMAGES = 256, MAX_BINDINGS = 64, MAX_TARGETS = 9 };

typedef struct {
    VkImage handle;
    VkFormat format;
    VkImageAspectFlags aspect;
    uint32_t width, height, depth, mips, layers;
} Image;

typedef struct {
    VkBuffer handle;
    size_t size;
} Buffer;

static VkInstance instance;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static Image images[MAX_IMAGES];
static int image_count;

static uint32_t number(void) { uint32_t value; CHECK(scanf("%u", &value) != 1); return value; }
static float real(void) { float value; CHECK(scanf("%f", &value) != 1); return value; }
static char *word(void) { char *value; CHECK(scanf("%ms", &value) != 1); return value; }
static uint32_t at_mip(uint32_t size, uint32_t mip) { return size >> mip ? size >> mip : 1; }

static void *load(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    CHECK(!file);
    fseek(file, 0, SEEK_END);
    *size = ftell(file);
    rewind(file);
    void *data = malloc(*size);
    CHECK(fread(data, 1, *size, file) != *size);
    fclose(file);
    return data;
}

static void set_name(VkObjectType type, void *handle, const char *name) {
    if (!strcmp(name, "-")) return;
    PFN_vkSetDebugUtilsObjectNameEXT set = (void *)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT");
    set(device, &(VkDebugUtilsObjectNameInfoEXT){IS(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), 0, type, (uint64_t)handle, name});
}

static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){IS(MEMORY_ALLOCATE_INFO), 0, needs.size}, 0, &memory));
    return memory;
}

static Buffer read_buffer(void) {
    Buffer buffer;
    void *data = load(word(), &buffer.size), *mapped;
    VkMemoryRequirements needs;
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
    VkBufferCreateInfo info = {IS(BUFFER_CREATE_INFO), .size = buffer.size, .usage = usage};
    CHECK(vkCreateBuffer(device, &info, 0, &buffer.handle));
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    VkDeviceMemory memory = allocate(needs);
    CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    memcpy(mapped, data, buffer.size);
    vkUnmapMemory(device, memory);
    return buffer;
}

static VkImageSubresourceRange all_of(Image *image) {
    return (VkImageSubresourceRange){image->aspect, 0, image->mips, 0, image->layers};
}

/* One mip to write to, or with a mip of -1 all of them to sample. */
static VkImageView view_of(Image *image, int mip) {
    VkImageViewCreateInfo info = {IS(IMAGE_VIEW_CREATE_INFO), .image = image->handle, .format = image->format,
        .viewType = image->depth > 1 ? VK_IMAGE_VIEW_TYPE_3D : image->layers == 1 ? VK_IMAGE_VIEW_TYPE_2D :
            image->layers == 6 && mip < 0 ? VK_IMAGE_VIEW_TYPE_CUBE : VK_IMAGE_VIEW_TYPE_2D_ARRAY,
        .subresourceRange = all_of(image)};
    if (mip < 0) info.subresourceRange.aspectMask &= ~VK_IMAGE_ASPECT_STENCIL_BIT;
    else info.subresourceRange.baseMipLevel = mip, info.subresourceRange.levelCount = 1;
    VkImageView view;
    CHECK(vkCreateImageView(device, &info, 0, &view));
    return view;
}

static void wait_for_earlier_work(void) {
    VkMemoryBarrier barrier = {IS(MEMORY_BARRIER), 0, VK_ACCESS_MEMORY_WRITE_BIT,
        VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all, all, 0, 1, &barrier, 0, 0, 0, 0);
}

static void add_image(void) {
    CHECK(image_count == MAX_IMAGES);
    Image *image = &images[image_count++];
    char *name = word();
    image->format = number(), image->aspect = number();
    VkImageUsageFlags usage = number();
    image->width = number(), image->height = number(), image->depth = number();
    image->mips = number(), image->layers = number();
    VkImageCreateInfo info = {IS(IMAGE_CREATE_INFO), .format = image->format, .samples = 1, .usage = usage,
        .flags = image->layers == 6 ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = image->depth > 1 ? VK_IMAGE_TYPE_3D : VK_IMAGE_TYPE_2D,
        .extent = {image->width, image->height, image->depth}, .mipLevels = image->mips, .arrayLayers = image->layers};
    CHECK(vkCreateImage(device, &info, 0, &image->handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image->handle, &needs);
    CHECK(vkBindImageMemory(device, image->handle, allocate(needs), 0));
    set_name(VK_OBJECT_TYPE_IMAGE, image->handle, name);
    VkImageMemoryBarrier barrier = {IS(IMAGE_MEMORY_BARRIER), .newLayout = GENERAL, .image = image->handle,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED, .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .subresourceRange = all_of(image)};
    VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all, all, 0, 0, 0, 0, 0, 1, &barrier);
}

static void upload(void) {
    Image *image = &images[number()];
    uint32_t layer = number(), mip = number();
    VkBufferImageCopy region = {.imageSubresource = {image->aspect & ~VK_IMAGE_ASPECT_STENCIL_BIT, mip, layer, 1},
        .imageExtent = {at_mip(image->width, mip), at_mip(image->height, mip), at_mip(image->depth, mip)}};
    vkCmdCopyBufferToImage(commands, read_buffer().handle, image->handle, GENERAL, 1, &region);
}

static void clear(void) {
    Image *image = &images[number()];
    VkImageSubresourceRange range = all_of(image);
    VkClearColorValue value;
    for (int i = 0; i < 4; i++) value.float32[i] = real();
    VkClearDepthStencilValue depth = {value.float32[0], value.float32[1]};
    if (image->aspect == VK_IMAGE_ASPECT_COLOR_BIT) vkCmdClearColorImage(commands, image->handle, GENERAL, &value, 1, &range);
    else vkCmdClearDepthStencilImage(commands, image->handle, GENERAL, &depth, 1, &range);
}

static void copy(void) {
    Image *from = &images[number()], *to = &images[number()];
    VkImageCopy region = {.srcSubresource = {from->aspect, 0, 0, 1}, .dstSubresource = {to->aspect, 0, 0, 1},
        .extent = {from->width, from->height, from->depth}};
    vkCmdCopyImage(commands, from->handle, GENERAL, to->handle, GENERAL, 1, &region);
}

static VkPipelineShaderStageCreateInfo read_stage(VkShaderStageFlagBits stage) {
    VkShaderModuleCreateInfo info = {IS(SHADER_MODULE_CREATE_INFO)};
    info.pCode = load(word(), &info.codeSize);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &info, 0, &module));
    set_name(VK_OBJECT_TYPE_SHADER_MODULE, module, word());
    return (VkPipelineShaderStageCreateInfo){IS(PIPELINE_SHADER_STAGE_CREATE_INFO), 0, 0, stage, module, "main"};
}

/* Each register class has a descriptor set of its own: b is 0, t is 1 and u is 2. */
static VkDescriptorSet read_set(VkDescriptorSetLayout *layout) {
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    VkDescriptorBufferInfo buffers[MAX_BINDINGS];
    VkDescriptorImageInfo views[MAX_BINDINGS] = {0};
    VkDescriptorPoolSize sizes[MAX_BINDINGS + 1] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1}};
    uint32_t count = number();
    CHECK(count > MAX_BINDINGS);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = number(), type = number();
        bindings[i] = (VkDescriptorSetLayoutBinding){slot, type, 1, VK_SHADER_STAGE_ALL};
        sizes[i + 1] = (VkDescriptorPoolSize){type, 1};
        if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
            Buffer buffer = read_buffer();
            buffers[i] = (VkDescriptorBufferInfo){buffer.handle, 0, buffer.size};
            continue;
        }
        Image *image = &images[number()];
        views[i].imageLayout = GENERAL;
        views[i].imageView = view_of(image, type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE ? (int)number() : -1);
        if (type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) continue;
        uint32_t linear = number(), address = number();
        VkSamplerCreateInfo info = {IS(SAMPLER_CREATE_INFO), .magFilter = linear, .minFilter = linear, .mipmapMode = linear,
            .addressModeU = address, .addressModeV = address, .addressModeW = address, .maxLod = VK_LOD_CLAMP_NONE};
        CHECK(vkCreateSampler(device, &info, 0, &views[i].sampler));
    }
    VkDescriptorSetLayoutCreateInfo layout_info = {IS(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), 0, 0, count, bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &layout_info, 0, layout));
    VkDescriptorPool pool;
    VkDescriptorPoolCreateInfo pool_info = {IS(DESCRIPTOR_POOL_CREATE_INFO), 0, 0, 1, count + 1, sizes};
    CHECK(vkCreateDescriptorPool(device, &pool_info, 0, &pool));
    VkDescriptorSet set;
    VkDescriptorSetAllocateInfo set_info = {IS(DESCRIPTOR_SET_ALLOCATE_INFO), 0, pool, 1, layout};
    CHECK(vkAllocateDescriptorSets(device, &set_info, &set));
    for (uint32_t i = 0; i < count; i++) {
        VkWriteDescriptorSet write = {IS(WRITE_DESCRIPTOR_SET), .dstSet = set, .dstBinding = bindings[i].binding,
            .descriptorCount = 1, .descriptorType = bindings[i].descriptorType};
        if (views[i].imageView) write.pImageInfo = &views[i];
        else write.pBufferInfo = &buffers[i];
        vkUpdateDescriptorSets(device, 1, &write, 0, 0);
    }
    return set;
}

static VkPipelineLayout bind_resources(VkPipelineBindPoint point) {
    VkDescriptorSetLayout layouts[3];
    VkDescriptorSet sets[3];
    for (int i = 0; i < 3; i++) sets[i] = read_set(&layouts[i]);
    VkPipelineLayout layout;
    VkPipelineLayoutCreateInfo info = {IS(PIPELINE_LAYOUT_CREATE_INFO), 0, 0, 3, layouts};
    CHECK(vkCreatePipelineLayout(device, &info, 0, &layout));
    vkCmdBindDescriptorSets(commands, point, layout, 0, 3, sets, 0, 0);
    return layout;
}

static void dispatch(void) {
    VkComputePipelineCreateInfo info = {IS(COMPUTE_PIPELINE_CREATE_INFO)};
    info.stage = read_stage(VK_SHADER_STAGE_COMPUTE_BIT);
    info.layout = bind_resources(VK_PIPELINE_BIND_POINT_COMPUTE);
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, 0, 1, &info, 0, &pipeline));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    uint32_t x = number(), y = number(), z = number();
    vkCmdDispatch(commands, x, y, z);
}

/* The colour targets come first, then the depth target if there is one. */
static VkRenderPass begin_pass(uint32_t *colours, VkRect2D *area) {
    VkAttachmentDescription attachments[MAX_TARGETS];
    VkAttachmentReference references[MAX_TARGETS];
    VkImageView views[MAX_TARGETS];
    uint32_t count = number();
    CHECK(!count || count > MAX_TARGETS);
    for (uint32_t i = 0; i < count; i++) {
        Image *image = &images[number()];
        attachments[i] = (VkAttachmentDescription){.format = image->format, .samples = 1, .initialLayout = GENERAL,
            .finalLayout = GENERAL}; /* the zero operations load and store */
        references[i] = (VkAttachmentReference){i, GENERAL};
        views[i] = view_of(image, 0);
        *colours += image->aspect == VK_IMAGE_ASPECT_COLOR_BIT;
        area->extent = (VkExtent2D){image->width, image->height};
    }
    VkSubpassDescription subpass = {.colorAttachmentCount = *colours, .pColorAttachments = references,
        .pDepthStencilAttachment = *colours < count ? &references[*colours] : 0};
    VkRenderPass pass;
    VkRenderPassCreateInfo pass_info = {IS(RENDER_PASS_CREATE_INFO), 0, 0, count, attachments, 1, &subpass};
    CHECK(vkCreateRenderPass(device, &pass_info, 0, &pass));
    VkFramebuffer framebuffer;
    VkFramebufferCreateInfo info = {IS(FRAMEBUFFER_CREATE_INFO), 0, 0, pass, count, views, area->extent.width,
        area->extent.height, 1};
    CHECK(vkCreateFramebuffer(device, &info, 0, &framebuffer));
    VkRenderPassBeginInfo begin = {IS(RENDER_PASS_BEGIN_INFO), 0, pass, framebuffer, *area};
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    return pass;
}

static void draw(void) {
    VkPipelineShaderStageCreateInfo stages[2];
    stages[0] = read_stage(VK_SHADER_STAGE_VERTEX_BIT);
    stages[1] = read_stage(VK_SHADER_STAGE_FRAGMENT_BIT);
    VkPipelineLayout layout = bind_resources(VK_PIPELINE_BIND_POINT_GRAPHICS);
    uint32_t colours = 0;
    VkRect2D area = {0};
    VkRenderPass pass = begin_pass(&colours, &area);

    VkPipelineColorBlendAttachmentState blends[MAX_TARGETS] = {{.colorWriteMask = 15}};
    blends->blendEnable = number();
    blends->srcColorBlendFactor = blends->srcAlphaBlendFactor = number();
    blends->dstColorBlendFactor = blends->dstAlphaBlendFactor = number();
    for (uint32_t i = 1; i < colours; i++) blends[i] = blends[0];
    VkPipelineDepthStencilStateCreateInfo tests = {IS(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO)};
    tests.depthTestEnable = number(), tests.depthWriteEnable = number();
    tests.depthCompareOp = VK_COMPARE_OP_GREATER_OR_EQUAL;
    tests.stencilTestEnable = number();
    tests.front = tests.back = (VkStencilOpState){.passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS,
        .compareMask = 255, .writeMask = 255, .reference = number()};

    VkGraphicsPipelineCreateInfo info = {IS(GRAPHICS_PIPELINE_CREATE_INFO), .stageCount = 2, .pStages = stages,
        .layout = layout, .renderPass = pass, .pDepthStencilState = &tests,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){IS(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO), 0, 0,
            1, &(VkVertexInputBindingDescription){0, 16},
            1, &(VkVertexInputAttributeDescription){0, 0, VK_FORMAT_R32G32B32A32_SFLOAT}},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){IS(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
            .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){IS(PIPELINE_VIEWPORT_STATE_CREATE_INFO), 0, 0,
            1, &(VkViewport){0, 0, area.extent.width, area.extent.height, 0, 1}, 1, &area},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){IS(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
            .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){IS(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
            .rasterizationSamples = 1},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){IS(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO),
            .attachmentCount = colours, .pAttachments = blends}};
    VkPipeline pipeline;
    CHECK(vkCreateGraphicsPipelines(device, 0, 1, &info, 0, &pipeline));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    Buffer vertices = read_buffer(), indices = read_buffer();
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT16);
    for (uint32_t times = number(); times; times--) vkCmdDrawIndexed(commands, indices.size / 2, 1, 0, 0, 0);
    vkCmdEndRenderPass(commands);
}

static void open_device(void) {
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkInstanceCreateInfo instance_info = {IS(INSTANCE_CREATE_INFO), .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = &extension,
        .pApplicationInfo = &(VkApplicationInfo){IS(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_1}};
    CHECK(vkCreateInstance(&instance_info, 0, &instance));
    VkPhysicalDevice physical;
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) < 0);
    VkPhysicalDeviceFeatures features = {.textureCompressionBC = 1, .shaderStorageImageExtendedFormats = 1};
    VkDeviceCreateInfo info = {IS(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1, .pEnabledFeatures = &features,
        .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){IS(DEVICE_QUEUE_CREATE_INFO), 0, 0, 0, 1, &(float){1}}};
    CHECK(vkCreateDevice(physical, &info, 0, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
}

/* Records and runs the steps up to the next "submit". */
static void run_steps(void) {
    static const struct { const char *name; void (*run)(void); } steps[] = {
        {"image", add_image}, {"upload", upload}, {"clear", clear}, {"copy", copy}, {"dispatch", dispatch}, {"draw", draw}};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){IS(COMMAND_POOL_CREATE_INFO)}, 0, &pool));
    VkCommandBufferAllocateInfo info = {IS(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = pool, .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(device, &info, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){IS(COMMAND_BUFFER_BEGIN_INFO)}));
    for (char *name; strcmp(name = word(), "submit"); wait_for_earlier_work()) {
        size_t i = 0;
        while (strcmp(steps[i].name, name)) CHECK(++i == sizeof steps / sizeof *steps);
        steps[i].run();
    }
    CHECK(vkEndCommandBuffer(commands));
    CHECK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){IS(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, 0));
    CHECK(vkQueueWaitIdle(queue));
}

int main(int count, char **arguments) {
    CHECK(count != 2);
    open_device();
    void *layer = dlopen("librenderdoc.so", RTLD_NOW | RTLD_NOLOAD);
    CHECK(!layer);
    RENDERDOC_API_1_1_2 *renderdoc;
    ((pRENDERDOC_GetAPI)dlsym(layer, "RENDERDOC_GetAPI"))(eRENDERDOC_API_Version_1_1_2, (void **)&renderdoc);
    renderdoc->SetCaptureFilePathTemplate(arguments[1]);
    run_steps(); /* the images and their contents, which the frame starts with */
    renderdoc->StartFrameCapture(0, 0);
    run_steps();
    CHECK(!renderdoc->EndFrameCapture(0, 0));
    char path[4096];
    CHECK(!renderdoc->GetCapture(0, path, &(uint32_t){sizeof path}, 0));
    puts(path);
}
