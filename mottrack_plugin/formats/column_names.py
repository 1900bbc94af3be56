"""What the names in a header mean, in the spellings that people use."""

import re

# Where a header has several names for one role, as in ``id`` beside ``track_id``, the earlier one wins.
_SPELLINGS = {
    "frame": "frame frameid frameindex frameidx framenumber framenum frameno framenr frames fid fn f "
    "imageid imgid image img",
    "id": "trackid trackerid trackingid trackletid track trackno tracknumber trackidx targetid objectid "
    "objid instanceid personid identity identitynumber tid pid id ids object target",
    "left": "left xmin minx xleft leftx xtl tlx topleftx xtopleft x1",
    "top": "top ymin miny ytop topy ytl tly toplefty ytopleft y1",
    "right": "right xmax maxx xright rightx xbr brx bottomrightx xbottomright x2",
    "bottom": "bottom ymax maxy ybottom bottomy ybr bry bottomrighty ybottomright y2",
    "center_x": "cx xc centerx xcenter centroidx xcentroid ctrx xctr midx xmid",
    "center_y": "cy yc centery ycenter centroidy ycentroid ctry yctr midy ymid",
    "x": "x posx xpos",
    "y": "y posy ypos",
    "width": "w width bw wd",
    "height": "h height bh ht",
    "score": "score conf confidence confidencescore detscore detconf detconfidence detectionscore "
    "detectionconf detectionconfidence trackscore trackconf trackconfidence confscore confidencelevel prob "
    "probability scores certainty likelihood objectness",
    "flag": "flag notignored consider considered active valid mark",
    "ignored": "ignore ignored iscrowd outside lost",
    "class": "classid clsid categoryid catid labelid classindex classidx class cls category objectcategory "
    "objectclass label type objecttype classname categoryname labelname",
    "visibility": "visibility vis visibilityratio visratio",
    "unneeded": "index idx unnamed row time timestamp seconds date predicted truncation truncated occlusion "
    "occluded generated keyframe skipped unused z worldx worldy worldz x3d y3d z3d area camera cameraid "
    "video videoid sequence",
}
_ROLES = {name: role for role, names in _SPELLINGS.items() for name in names.split()}
_PREFERENCE = {name: rank for rank, name in enumerate(_ROLES)}
_BOX_ROLES = ("left", "top", "right", "bottom", "center_x", "center_y", "x", "y", "width", "height")

# Names whose meaning depends on another: beside x0, x1 is the right edge, and beside l, t is no time.
_DIALECTS = {
    "x0": {"x0": "left", "y0": "top", "x1": "right", "y1": "bottom"},
    "l": {"l": "left", "t": "top", "r": "right", "b": "bottom"},
}


def roles_of(titles: list[str]) -> list[str | None]:
    """Each column's role, or ``None`` for an unknown name. All but one of a role's columns are unneeded.

    Two columns with the same name, or for the same part of the box, both keep their role: they are ambiguous.
    """
    names = [_plain(title) for title in titles]
    for key, meanings in _DIALECTS.items():
        if key in names:
            names = [meanings.get(name, name) for name in names]
    roles = [_ROLES.get(name) if name else "unneeded" for name in names]
    # MOTChallenge ends a row with the world coordinates x, y, z.
    for start in range(len(names)):
        if names[start : start + 3] == ["x", "y", "z"] and {"x", "left"} & {*roles[:start]}:
            roles[start : start + 3] = ["unneeded"] * 3
    for role in set(roles) - {*_BOX_ROLES, "unneeded", None}:
        columns = [at for at, each in enumerate(roles) if each == role]
        best = min((names[at] for at in columns), key=_PREFERENCE.__getitem__)
        for at in columns:
            roles[at] = role if names[at] == best else "unneeded"
    return roles


def _plain(title: str) -> str:
    """``<bb_left>``, ``BBox Left (px)`` and ``box.left`` all become ``left``."""
    # pandas writes a second x as x.1, and a nameless column as "Unnamed: 0".
    name = re.sub(r"\(.*?\)|\[.*?\]|\.\d+$|: \d+$", "", title.strip().lower())
    name = re.sub(r"[\W_]", "", name).replace("centre", "center")
    return re.sub(r"^(boundingbox|bbox|bb|box)(?=.)|(?<=.)(px|pixels?)$", "", name)
