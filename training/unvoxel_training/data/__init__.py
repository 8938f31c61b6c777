"""From a folder of meshes to true shapes on a grid."""
