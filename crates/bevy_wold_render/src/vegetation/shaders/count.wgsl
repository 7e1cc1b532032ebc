// The second culling step: a prefix sum over each batch's visibility bits, which gives each visible
// candidate its place and the batch's draw its count. There is a workgroup for each batch.
#import wold::culling::occlusion::DrawCommand
#import wold::vegetation::batches::{batches, dispatch, visibility}

const WORKGROUP_SIZE: u32 = 64u;
const INDICES_PER_IMPOSTOR: u32 = 6u;

@group(0) @binding(15) var<storage, read_write> commands: array<DrawCommand>;

// How many candidates show in each invocation's share of the batch.
var<workgroup> share_counts: array<u32, WORKGROUP_SIZE>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn count(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    // Give each invocation an equal share of the batch's words.
    let batch_index = dispatch.first_batch + group.x;
    let batch = batches[batch_index];
    let word_count = (batch.candidate_count + 31u) / 32u;
    let share = (word_count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE;
    let first = batch.first_candidate / 32u + min(invocation * share, word_count);
    let end = batch.first_candidate / 32u + min((invocation + 1u) * share, word_count);

    var own_count = 0u;
    for (var word = first; word < end; word++) {
        own_count += countOneBits(atomicLoad(&visibility[word].bits));
    }
    share_counts[invocation] = own_count;
    workgroupBarrier();

    var total = 0u;
    for (var earlier = 0u; earlier < invocation; earlier++) {
        total += share_counts[earlier];
    }
    for (var word = first; word < end; word++) {
        visibility[word].visible_before = total;
        total += countOneBits(atomicLoad(&visibility[word].bits));
    }

    // The last invocation has now summed the whole batch.
    if invocation == WORKGROUP_SIZE - 1u {
        if batch.is_impostor == 1u {
            commands[batch_index].index_count = INDICES_PER_IMPOSTOR * total;
        } else {
            commands[batch_index].instance_count = total;
        }
    }
}
