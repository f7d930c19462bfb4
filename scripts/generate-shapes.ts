import { writeFileSync } from 'node:fs';
import { shapeFiles } from './generators/shapes.ts';

// A run of its own, because the other generators load the kinds, which load these files.
for (const [path, text] of Object.entries(shapeFiles())) writeFileSync(path, text);
