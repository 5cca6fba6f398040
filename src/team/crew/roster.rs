//! Who is on the team, and who reports to whom.

use std::ops::{Index, IndexMut};
use std::path::Path;

use indexmap::IndexMap;

use super::member::{Member, Record};
use crate::error::{ErrorKind, Result};
use crate::sys::store::ListFile;
use crate::sys::{files, text};

/// The members by session id. The main agent is first, and a parent comes before its teammates.
pub struct Roster {
    members: IndexMap<String, Member>,
    file: ListFile,
}

impl Roster {
    pub fn open(home: &Path, main_id: String, now: u64) -> Result<Self> {
        let main = Member::open(
            home,
            Record {
                session_id: main_id.clone(),
                name: "main".to_owned(),
                ..Record::default()
            },
            now,
        )?;
        let file = ListFile::new(main.folder.join("teammates.json"));
        let mut members = IndexMap::from([(main_id, main)]);
        for record in file.read::<Record>()? {
            if record
                .parent_session_id
                .as_ref()
                .is_some_and(|parent| members.contains_key(parent))
            {
                let mut member = Member::open(home, record, now)?;
                member.was_interrupted = true;
                members.insert(member.id().to_owned(), member);
            }
        }
        Ok(Self { members, file })
    }

    pub fn main(&self) -> &Member {
        &self.members[0]
    }

    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Member> {
        self.members.values()
    }

    pub fn teammates(&self) -> impl Iterator<Item = &Member> {
        self.all().skip(1)
    }

    pub fn get(&self, id: &str) -> Option<&Member> {
        self.members.get(id)
    }

    pub fn is_main(&self, id: &str) -> bool {
        self.main().id() == id
    }

    pub fn parent_of(&self, id: &str) -> Option<&str> {
        self.get(id)?.parent_id()
    }

    /// The member with this session id or name.
    pub fn find(&self, reference: &str) -> Result<&Member> {
        let reference = reference.trim();
        let by_name = || {
            self.all()
                .find(|member| member.name().eq_ignore_ascii_case(reference))
        };
        self.get(reference).or_else(by_name).ok_or_else(|| {
            let names: Vec<&str> = self.all().map(Member::name).collect();
            ErrorKind::NotFound.because(format!(
                "\"{}\" is not on the team, or has been dismissed. It has: {}.",
                text::headline(reference),
                names.join(", ")
            ))
        })
    }

    /// Everyone who works for `id`, at any depth.
    pub fn under<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Member> {
        self.teammates().filter(move |member| {
            std::iter::successors(member.parent_id(), |id| self.parent_of(id))
                .any(|above| above == id)
        })
    }

    pub fn insert(&mut self, member: Member) {
        self.members.insert(member.id().to_owned(), member);
    }

    pub fn remove(&mut self, id: &str) -> Option<Member> {
        self.members.shift_remove(id)
    }

    pub fn save_progress(&mut self) {
        self.members.values_mut().for_each(Member::save_progress);
    }

    pub fn save(&self) -> Result<()> {
        files::create_private_folder(&self.main().folder)?;
        self.file.update(|records| {
            *records = self
                .teammates()
                .map(|member| member.record.clone())
                .collect();
            Ok(())
        })
    }
}

impl Index<&str> for Roster {
    type Output = Member;

    fn index(&self, id: &str) -> &Member {
        &self.members[id]
    }
}

impl IndexMut<&str> for Roster {
    fn index_mut(&mut self, id: &str) -> &mut Member {
        &mut self.members[id]
    }
}
