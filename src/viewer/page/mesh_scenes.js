// Makes wireframe.js's scenes from the answer to `mesh`: one before the vertex shader, and one after it.

const FLOATS = 8;       // For each vertex: its input position, then its position in clip space.
const FOCAL_LENGTH = 2; // Clip space doesn't tell the field of view, so this assumes a usual one.

// Returns the least and the greatest finite value of one of the vertices' floats.
function extent(floats, column) {
    let low = Infinity, high = -Infinity;
    for (let i = column; i < floats.length; i += FLOATS) {
        if (!Number.isFinite(floats[i])) continue;
        low = Math.min(low, floats[i]);
        high = Math.max(high, floats[i]);
    }
    return low <= high ? [low, high] : [0, 0];
}

function pointsOf(floats, column, pointOf) {
    const points = new Float32Array(floats.length / FLOATS * 3);
    for (let from = column, to = 0; to < points.length; from += FLOATS, to += 3)
        points.set(pointOf(floats.subarray(from, from + 4)), to);
    return points;
}

function inputScene(floats) {
    const extents = [0, 1, 2].map(column => extent(floats, column));
    const radius = Math.hypot(...extents.map(([low, high]) => high - low)) / 2 || 1;
    const pointOf = ([x, y, z = 0]) => [x, y, z];
    const axis = (color, i) => [color, [0, 0, 0], [0, 0, 0].with(i, radius / 2)];
    return {
        pointOf,
        points: pointsOf(floats, 0, pointOf),
        guides: ['--axis-x', '--axis-y', '--axis-z'].map(axis),
        pivot: extents.map(([low, high]) => (low + high) / 2),
        distance: 4 * radius,
        radius
    };
}

// Returns the edges of a box, whose corners `cornerAt` gives for an x and a y of ±1, at each of the two depths.
function volumeEdges(cornerAt, depths) {
    const square = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
    const [near, far] = depths.map(depth => square.map(([x, y]) => cornerAt(x, y, depth)));
    return square.flatMap((_, i) => [[near[i], near[(i + 1) % 4]], [far[i], far[(i + 1) % 4]], [near[i], far[i]]])
        .map(edge => ['--quiet', ...edge]);
}

// A perspective projection has z = slope * w + offset, so two vertices tell the w at which z is 0, and that at which it
// is w. Returns those two, as far as they make sense and are near enough to show.
function planesOf(floats, [low, high]) {
    const zAt = w => floats[floats.findIndex((value, i) => i % FLOATS === 7 && value === w) - 1];
    const slope = (zAt(high) - zAt(low)) / (high - low), offset = zAt(low) - slope * low, reach = 1.5 * high;
    const [near, far] =
        [-offset / slope, offset / (1 - slope)].map(w => w >= 0 ? Math.min(w, reach) : reach).sort((a, b) => a - b);
    return near < far ? [near, far] : [0, reach];
}

// With perspective, the depth is w and the view volume is a frustum. Without, the depth is z and the volume is a box.
function outputScene(floats, aspect) {
    const [low, high] = extent(floats, 7);
    let pointOf, camera;
    if (low === 1 && high === 1) {
        pointOf = ([x, y, z]) => [x * aspect, y, 2 * z];
        camera = {
            pivot: [0, 0, 1],
            distance: 1000,
            radius: 1.1,
            guides: volumeEdges((x, y, z) => pointOf([x, y, z]), [0, 1])
        };
    } else {
        pointOf = ([x, y, , w]) => [x * aspect, y, w * FOCAL_LENGTH];
        const middle = (Math.abs(low) + Math.abs(high)) / 2 || 1;
        camera = {
            pivot: [0, 0, middle * FOCAL_LENGTH],
            distance: middle * FOCAL_LENGTH,
            radius: middle,
            retreat: 1.5,
            guides: volumeEdges((x, y, w) => pointOf([x * w, y * w, 0, w]),
                                high > 0 ? planesOf(floats, [low, high]) : [0, middle])
        };
    }
    return {pointOf, points: pointsOf(floats, 4, pointOf), aspect, ...camera};
}

// The determinant of the corners' x, y and w gives the winding, even if some are behind the eye.
function isClockwise(floats, triangle) {
    const at = triangle * 3 * FLOATS + 4, [a, b, c] = [at, at + FLOATS, at + 2 * FLOATS];
    const minor = (p, q) => floats[p + 1] * floats[q + 3] - floats[q + 1] * floats[p + 3];
    return floats[a] * minor(b, c) - floats[b] * minor(a, c) + floats[c] * minor(a, b) < 0;
}

// `aspect` is the viewport's width over its height.
export function makeScenes(answer, aspect) {
    const [corners, count, total] = new Uint32Array(answer, 0, 3), floats = new Float32Array(answer, 12);
    const common = {
        corners: corners || 1,
        colors: ['--anticlockwise', '--accent'],
        colorOf: primitive => corners !== 3 || isClockwise(floats, primitive) ? 1 : 0
    };
    return {
        corners,
        count,
        total,
        hasOutput: floats.some((value, i) => i % FLOATS >= 4 && value !== 0),
        isClockwise: triangle => isClockwise(floats, triangle),
        input: {...common, ...inputScene(floats)},
        output: {...common, ...outputScene(floats, aspect)}
    };
}
