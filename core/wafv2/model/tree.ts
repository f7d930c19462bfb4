import { schemasOf } from '../../schema/shapes.ts';
import { shapes } from '../shapes.generated.ts';
import { refine } from './refinements.ts';

/** A WAF structure as plain data all the way down, which is the form that is checked, compared and sent. */
export const treeOf = schemasOf(shapes, refine);
