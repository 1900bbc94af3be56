import numpy as np
import pytest
from helpers import write_rows, write_sequence
from hypothesis import given
from hypothesis import strategies as st

from mottrack_plugin import InputError
from mottrack_plugin.formats.mot_text import read_detections, read_ground_truth, read_results
from mottrack_plugin.formats.sequence import read_sequence

READERS = [read_ground_truth, read_detections, read_results]


def read(lines, tmp_path, reader=read_results, **options):
    return reader(write_rows(tmp_path / "file.txt", lines), **options)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("frame,id,cx,cy,w,h,score", "2,7,25,50,30,60,1"),
        ("frame,id,x1,y1,x2,y2", "2,7,10,20,40,80"),
        ("image,id,tl_x,tl_y,bw,bh,det_confidence", "2,7,10,20,30,60,1"),
        ("frame,id,x0,y0,x1,y1", "2,7,10,20,40,80"),
        ("id,frame,y,x,h,w", "7,2,20,10,60,30"),
        ("frame id l t r b", "2 7 10 20 40 80"),
        ("Frame No.;Track ID;Centre X (px);Centre Y (px);Width;Height", "2;7;25;50;30;60"),
        (
            "<frame>, <id>, <bb_left>, <bb_top>, <bb_width>, <bb_height>, <conf>, <x>, <y>, <z>",
            "2,7,10,20,30,60,1,4,5,6",
        ),
        ("frame,id,x,y,w,h,conf,x.1,y.1,z", "2,7,10,20,30,60,1,4,5,6"),
        ("# frame,id,xmin,ymin,xmax,ymax", "2.0e+00 7.0e+00 1.0e+01 2.0e+01 4.0e+01 8.0e+01"),
        ("# columns: frame, id, xtl, ytl, xbr, ybr", "2,7,10,20,40,80"),
        (",frame,id,track_id,x,y,w,h,note", '0,2,99,7,10,20,30,60,"a; b, c"'),
        ("\tframe\tid\tx\ty\tw\th\tnote", "0\t2\t7\t10\t20\t30\t60\t"),
        ("frame,id,width,height,xmin,ymin,xmax,ymax", "2,7,640,480,10,20,40,80"),
        ("frame,id,x_center,bottom,w,h,visibility", "2,7,25,80,30,60,"),
        ("frame,time,id,class,score,x1,y1,x2,y2,predicted", "2,0.033,7,traffic light,1,10,20,40,80,False"),
    ],
)
def test_columns_are_read_by_their_names(header, row, reader, tmp_path):
    rows = read([header, row], tmp_path, reader)
    assert (rows.frames.tolist(), rows.boxes.tolist()) == ([2], [[10, 20, 40, 80]])
    assert (rows.scores.tolist(), rows.classes.tolist(), rows.has_classes) == ([1], [1], False)
    assert rows.ids.tolist() == [-1 if reader is read_detections else 7]


@pytest.mark.parametrize("reader", READERS)
def test_a_class_in_column_7_is_no_score(reader, tmp_path):
    rows = read(["frame,id,x,y,w,h,class", "1,1,10,20,30,60,3"], tmp_path, reader)
    assert (rows.scores.tolist(), rows.classes.tolist()) == ([1], [3])


def test_ground_truth_takes_the_flag_and_detections_take_the_score(tmp_path):
    lines = [
        "frame,id,x,y,w,h,score,valid,ignore",
        "1,1,1,1,5,5,0.75,0,0",
        "1,2,1,1,5,5,0.5,1,1",
        "1,3,1,1,5,5,0,1,0",
    ]
    assert read(lines, tmp_path, read_ground_truth).scores.tolist() == [0, 0, 1]
    assert read(lines, tmp_path, read_detections).scores.tolist() == [0.75, 0.5, 0]


@pytest.mark.parametrize(
    ("reader", "header", "cause"),
    [
        (read_results, "frame,id,u,v,w,h,score,class", "a whole box .unknown: 'u', 'v'"),
        (read_results, "Bild,Nr,links,oben,Breite,Hoehe,Wert,Art", "the frame or the id or a whole box"),
        (read_results, "frame,who,x,y,w,h,score,class", "the id .unknown: 'who'"),
        (read_results, "frame,id,left,top,w,h,width,class", "'w' and 'width' mean the same"),
        (read_results, "frame,id,x,y,w,h,score,kind", "'kind' is unknown, and no column is named class"),
        (read_results, "frame,id,x1,y1,x2,y2", "8 values, but the header has 6 names"),
        (read_results, "frame,id,x,y,w,h,score", "8 values, but the header has 7 names"),
        (
            read_detections,
            "frame,id,x,y,w,h,quality,class",
            "'quality' is unknown, and no column is named score",
        ),
        (read_ground_truth, "frame,id,x,y,w,h,use,class", "'use' is unknown, and no column is named flag"),
    ],
)
def test_an_unclear_header_is_refused(reader, header, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read([header, "1,1,1,1,5,5,0,1", "2,1,1,1,5,5,1,2"], tmp_path, reader)


NAMED = ["frame,id,x,y,w,h,label", "1,1,1,1,5,5,dog", "1,2,9,1,5,5,Cat"]


def test_class_names_take_their_numbers_from_the_sequence(tmp_path):
    root = write_sequence(tmp_path / "a", NAMED, images=False)
    path = root / "gt/gt.txt"
    with pytest.raises(InputError, match=r"line 2: class 'dog' is not in the sequence's gt/labels\.txt"):
        read_sequence(root).read_ground_truth()
    write_rows(root / "gt/labels.txt", ["dog", "horse", "cat"])
    sequence = read_sequence(root)
    for rows in (sequence.read_ground_truth(), sequence.read_results(path), sequence.read_detections(path)):
        assert rows.classes[rows.boxes[:, 0].argsort()].tolist() == [1, 3]


def test_named_classes_of_detections_stay_apart(tmp_path, caplog):
    rows = read(NAMED, tmp_path, read_detections)
    assert rows.classes[rows.boxes[:, 0].argsort()].tolist() == [2, 1]
    assert "in this order: Cat, dog" in caplog.text


SPELLINGS = [
    {"left": "left", "top": "top", "width": "w", "height": "h"},
    {"left": "XMin", "top": "YMin", "right": "XMax", "bottom": "YMax"},
    {"center_x": "x_center", "center_y": "y_center", "width": "bbox_width", "height": "bbox_height"},
]
boxes = st.lists(st.tuples(*[st.integers(-99, 999)] * 2, *[st.integers(1, 999)] * 2), max_size=5)


@given(boxes, st.sampled_from(SPELLINGS), st.sampled_from(",;\t "), st.permutations(range(7)))
def test_any_order_of_named_columns_gives_the_same_boxes(tmp_path_factory, boxes, names, separator, order):
    table = [["frame", "id", "time", *names.values()]]
    for track, (x, y, w, h) in enumerate(boxes):
        parts = dict(left=x, top=y, right=x + w, bottom=y + h, width=w, height=h)
        parts |= dict(center_x=x + w / 2, center_y=y + h / 2)
        table.append([1, track, "12:00:01", *(parts[role] for role in names)])
    lines = [separator.join(str(row[at]) for at in order) for row in table]
    expected = np.reshape([[x, y, x + w, y + h] for x, y, w, h in boxes], (-1, 4))
    np.testing.assert_array_equal(read(lines, tmp_path_factory.mktemp("named")).boxes, expected)


@given(st.lists(st.text('frameidxywh0123456789.,;\t "#-', max_size=30), max_size=4), st.sampled_from(READERS))
def test_any_text_is_read_or_refused_by_name(tmp_path_factory, lines, reader):
    try:
        rows = read(lines, tmp_path_factory.mktemp("any"), reader)
    except InputError as error:
        assert "file.txt" in str(error)
    else:
        assert len(rows) <= len(lines)
